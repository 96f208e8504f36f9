# Starts or stops the temporary rule of a scan statement.

Meta meta      # run, sender and number
string id      # "all" stops every one
string clx     # the whole statement; empty stops it
string origin  # one of Command's ORIGIN_*
