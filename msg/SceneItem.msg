# A line of text or an object in a picture.

string KIND_TEXT="txt"
string KIND_OBJECT="obj"

string kind   # one of KIND_*
string label  # the text, or the class
Region box    # in the source
bool gone     # it was listed before, and is no longer there
