# One measurement, by its definition.

string KIND_COLOR="color"
string KIND_DARK="dark"
string KIND_DARK_COUNT="dark_count"
string KIND_CHANGE="change"
string KIND_NUMBER="number"
string KIND_TEXT="text"
string KIND_TEMPLATE="template"
string KIND_OBJECT="object"
string KIND_COUNT="count"
string KIND_TAUGHT="taught"
string KIND_KEYWORD="keyword"
string KIND_SOUND="sound"
string KIND_APP="app"
string KIND_KEY="key"
string KIND_PAD="pad"
string KIND_NOTE="note"
string KIND_SILENT="silent"
string KIND_TOPIC="topic"
string KIND_LOG="log"
string KIND_DIAGNOSTIC="diagnostic"
string KIND_WATCH="watch"
string KIND_NAMED="named"
string KIND_EXPRESSION="expression"

string kind    # one of KIND_*
string source  # sensor or topic; empty for the first that can serve
Region region  # none for the whole picture
string text    # the colour, words, class or name, by kind
float64 level  # the tolerance, brightness, seconds or confidence, by kind
string device  # for a diagnostic: the one status that is meant; empty for any. For a topic:
               # "heard" or "count" for the time or the number of its messages, in place of its value
