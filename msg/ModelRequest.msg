# What a model is asked.

string ROLE_GLANCE="glance"
string ROLE_FOCUS="focus"
string ROLE_REFLECT="reflect"

string TASK_GLANCE="glance"
string TASK_JUDGE="judge"
string TASK_GOAL="goal"
string TASK_REFLECT="reflect"

Meta meta             # run, sender and number
float64 t             # seconds from the start of the run
string role           # one of ROLE_*
uint64 number         # counts this role's requests, from 1
Shot[] shots          # the frames that it is shown
Question[] questions  # the watches to judge
string context        # for Focus: what Glance saw
string task           # one of TASK_*
string system         # the standing instructions; empty for a model that reads none
string prompt         # all that is particular to this request
