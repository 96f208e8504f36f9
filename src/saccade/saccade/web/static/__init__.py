"""What the browser loads, as it is written: there is no build step.

`saccade.web.assets` joins some of these modules into the report's one script. So each import names
what it takes, on one line, and each export is a declaration.
"""
