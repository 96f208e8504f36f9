# Glance's last word on the watches. One that is in neither list is unknown.

Meta meta       # run, sender and number
string[] met    # names
string[] unmet  # names
