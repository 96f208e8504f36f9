# A scene has been described, so capture may send the next.

Meta meta      # run, sender and number
string source  # sensor name
