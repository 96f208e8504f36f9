# How a watch is judged. All fields are empty in the bags that were written before plans.

string ask         # the statement that a model scores; empty if a class is counted
string count       # the detector's class that is counted
uint32 at_least    # the count's lower bound
int32 at_most      # its upper bound; -1 for none
bool negated       # the watch is met while the statement or the count does not hold
int32[] polygon    # x and y of each corner, pixels; empty for none
float64 lasting_s  # how long it must hold, seconds
bool stated        # the user gave `ask` or `count`, which were not read from the words
bool taught        # its examples decide
string examples    # changes whenever they do; empty if it has none
string obstacle    # what in its words only a model that reads can judge, and what to do instead
string caveat      # what in its words the plan leaves out
