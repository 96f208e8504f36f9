# A watch that a model is asked about.

string watch     # its name: the user's words, with its sensor and region if it has them
bool open        # it has an incident now, or is being timed
string text      # the watch's words alone
string sensor    # the one that it is about; empty for all
uint32[] shots   # the positions, from 0, of the shots that it is about
Plan plan        # how it is judged
string severity  # of its incidents; empty for the default
