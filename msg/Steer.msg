# An S or ? statement.

Meta meta      # run, sender and number
float64 t      # seconds from the start of the run
string clx     # the statement, in normal form
string origin  # one of Command's ORIGIN_*
