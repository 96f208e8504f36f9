# A model's next move towards a goal.

string STATUS_WORKING="working"
string STATUS_DONE="done"
string STATUS_STUCK="stuck"

string clx     # as the model wrote it
string status  # one of STATUS_*
string reason  # in the model's words
