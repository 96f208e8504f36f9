"""Everyday wordings, and the plans that they are read into."""

import pytest

from saccade_core.attention.plan import Plan
from saccade_core.attention.wording import for_scoring, read_plan
from saccade_core.attention.wording.durations import seconds_in

READ_AS = {
    "not (someone is in the room)": (
        "nobody is in the room",
        "Nobody is in the room.",
        "no one\u2019s in the room",
        "No-one is in the room anymore",
        "nobody in the room",
        "there is nobody in the room",
        "there's no one left in the room",
        "there isn't anyone in the room",
        "the room is empty",
        "The room is completely empty!",
        "room empty",
        "an empty room",
        "the room is unoccupied",
        "the room is not occupied",
        "the room is unattended",
        "everyone has left the room",
        "the room doesn't have anyone in it",
        "tell me when nobody is in the room",
        "not (someone is in the room)",
        "Is the room empty?",
        "is nobody in the room?",
        "check if the room is empty",
        "notify me as soon as the room is empty",
    ),
    "not (someone is in the robot cell)": ("the robot cell is empty",),
    "not (someone is within 2 m of the robot)": ("nobody is within 2 m of the robot",),
    "not (an operator is in view)": ("the operator left", "the operator walked away"),
    "not (an operator is at the desk)": ("the operator is away from the desk",),
    "not (something is on the floor)": ("the floor is clear",),
    "count(person) is at least 21": ("twenty-one people are in the room", "occupancy is over 20"),
    "count(bottle) is exactly 3": ("3 bottles are left",),
    "the door is open, lasting 25 min": ("the door is open for twenty five minutes",),
    "not (someone is in view)": (
        "nobody",
        "nobody is here",
        "no one is visible",
        "nobody can be seen",
        "there is no one in the picture",
        "I can't see anyone",
        "everybody is gone",
        "the camera sees no one",
    ),
    "not (a person is in view)": (
        "no person is in view",
        "no people are visible",
        "there are no people",
        "there aren't any people in the frame",
        "zero people",
        "there are no more people",
        "fewer than one person is present",
        "a person is not in view",
        "the person has left",
    ),
    "not (someone is at the bench)": (
        "no one's at the bench",
        "the bench is unattended",
        "the bench has been left unattended",
        "the bench is empty",
    ),
    "not (someone is wearing goggles)": ("nobody is wearing goggles",),
    "not (a car is in the car park)": (
        "there is no car in the car park",
        "there are no cars in the car park",
        "no cars in the car park",
        "there is not a single car in the car park",
        "the car park is empty",
        "the car park is free of cars",
    ),
    "not (a toolbox is in view)": (
        "the toolbox is missing",
        "the toolbox is gone",
        "toolbox missing",
        "my toolbox has disappeared",
        "the toolbox is out of sight",
        "the toolbox is no longer visible",
        "the toolbox cannot be seen",
        "there's no toolbox",
    ),
    "not (a toolbox is on the shelf)": ("the toolbox is missing from the shelf",),
    "not (boxes are on the shelf)": ("there aren't any boxes on the shelf",),
    "not (something is on the table)": ("nothing is on the table", "the table is empty"),
    "not (smoke is in view)": ("there is no smoke", "no sign of smoke"),
    "not (an error dialog is shown)": ("no error dialog is shown",),
    "not (the door is closed)": (
        "the door is not closed",
        "the door isn\u2019t closed",
        "the door isnt closed",
        "the door's not closed",
        "the door not closed",
    ),
    "not (the fans are on)": ("the fans aren't on",),
    "not (the operator is at the desk)": ("the operator is not at the desk",),
    'not (the screen does show "No signal")': ('the screen doesn\'t show "No signal"',),
    "someone is in the room": ("the room is not empty", "the room is occupied"),
    "a person is in view": ("at least one person is in view", "one or more people are visible"),
    "count(person) is at least 2": (
        "two or more people are in view",
        "Two or more persons",
        "2+ people in the room",
        "there are at least 2 people in the lab",
        "more than one person is visible",
        "there is more than one person",
        "two people are in the room at the same time",
        "two people or more",
        "multiple people are standing in the corridor",
        "no fewer than two humans",
        "the room has more than one person in it",
        "the number of people in the room exceeds 1",
        "are there two people in the room?",
        "people > 1",
        "a second person is in the room",
    ),
    "count(person) is at most 2": (
        "fewer than three people are in the room",
        "less than 3 people",
        "at most two people are present",
        "there are no more than two people",
        "two or fewer people",
        "less than or equal to 2 people",
        "the number of people drops below three",
    ),
    "count(person) is exactly 1": (
        "only one person is in view",
        "there is just one person in the room",
        "a single person is visible",
        "someone is alone",
        "someone is working alone in the lab",
        "a person is alone in the room",
    ),
    "count(car) is exactly 2": ("exactly two cars are in view", "only 2 cars are parked"),
    "count(car) is 2 to 4": ("between two and four cars", "2-4 cars are on the road"),
    "count(bicycle) is at least 3": ("at least 3 bikes", "several bicycles are in the picture"),
    "count(vehicle) is at least 6": ("more than five vehicles are in the parking lot",),
    "count(cell phone) is at least 2": ("two mobile phones are visible",),
    "not (count(person) is at least 2)": ("there aren't two people in the room",),
    "not (count(person) is exactly 1)": ("nobody is alone",),
    "the door is open, lasting 5 min": (
        "the door is open for 5 minutes",
        "the door has been open for more than five minutes",
        "the door has been left open for at least 5 min",
        "the door stays open longer than 300 s",
        "for 5m, the door is open",
        "the door is open for 5 minutes or more.",
        "the door is open for 5+ minutes",
        "the door is open > 5 min",
        "the door is open 5 minutes or longer",
        "the door is still open after 5 minutes",
    ),
    "a car waits, lasting 1 h": ("a car waits for more than an hour",),
    "not (someone is in the room), lasting 90 min": (
        "nobody has been in the room for an hour and a half",
        "the room has been empty for 1h30m",
        "no one's been in the room in the last 90 minutes",
    ),
    "count(person) is at least 1, lasting 30 s": (
        "the same person is in view for half a minute",
        "at least one person is in view for 30 seconds",
    ),
    "count(person) is exactly 1, lasting 10 min": ("someone is alone for ten minutes",),
}
AS_THEY_ARE = (
    "a person is in view",
    "Is the lamp off?",
    "a notebook is on the desk",
    "a knot is in the rope",
    'the screen shows "No signal"',
    "a sign says 'do not enter for 5 minutes'",
    "a no-entry sign is in view",
    "the bar is almost empty",
    "an empty bottle is on the left",
    "the tank is more than half full",
    "door no. 3 is open",
    "404 is on the screen",
    "a 3D printer is running",
    "one of the lamps is red",
    "one person is sitting",
    "a person holds two cups",
    "the sky is clear",
    "a person waits for a bus",
    "the door is open and the light is on",
    "die Tür ist offen",
    "the screen shows NO SIGNAL",
    "the dialog says file not found",
    "the no smoking sign is lit",
    "the light has gone red",
    "a person is within 1 m of the robot",
    "a person is less than 1 m from the robot",
    "the queue is longer than 2 m",
    "the timer is set for 5 minutes",
    "the timer shows 5 minutes",
    "a second lamp is lit",
    "the printer is out of order",
    "is there anyone in the room?",
)
BEYOND = {
    "this negation": (
        "a person is not wearing goggles",
        "someone isn't wearing a helmet",
        "the operator is not wearing gloves",
        "the worker has no helmet",
        "people are not wearing masks",
        "someone without a helmet",
        "a door is not shut",
        "nobody is without a helmet",
        "not everyone is seated",
        "the light never comes on",
        "no hay nadie en la sala",
    ),
    "this absence": (
        "a screw is missing",
        "the robot is missing a wheel",
        "the bottle is empty",
        "a bag is unattended",
        "the bag is left unattended",
        "the soldering iron is on and unattended",
        "the print bed is empty",
        "the charging station is empty",
        "the aisle is clear",
        "the printer is out of paper",
        "the lights are on in an empty lab",
    ),
    "what ought to be": (
        "nobody should be in the cell",
        "the door must be closed",
        "make sure the door is not open",
        "no food allowed in the lab",
    ),
    "what a person does not wear": ("no gloves", "PPE is missing"),
    "this exception": ("nobody except the operator is in the cell",),
    "a count with a detail": (
        "two people are wearing hats",
        "more than one person is sitting",
        "three people in lab coats",
        "two people are on the floor sleeping",
        "two people are at the bench wearing hats",
        "two people and a dog are in view",
    ),
    "a count of what": (
        "fewer than three flasks",
        "two red cars are in view",
        "3 women are here",
        "more than one mouse",
    ),
    "this limit": ("too many people", "the gauge reads less than 3", "only one"),
    "this duration": (
        "the door is open for a while",
        "the lamp is on for less than 5 minutes",
        "the door is open for 5-10 minutes",
        "the door is open for a couple of minutes",
        "door open 5 minutes",
    ),
    "that nothing happens": (
        "the robot is not moving",
        "nothing has changed for 5 minutes",
        "the LED is not blinking",
        "the robot is stationary for 2 minutes",
    ),
    '"nobody" in one of several': (
        "the stove is on and nobody is in the kitchen",
        "nobody is here, but the door is open",
    ),
    "a sound": ("an alarm is heard", "no alarm is heard"),
}


def rows(table):
    return [(text, key) for key, texts in table.items() for text in texts]


@pytest.mark.parametrize(("text", "described"), rows(READ_AS))
def test_a_wording_is_read_into_its_plan(text, described):
    plan = read_plan(text)
    assert (str(plan), plan.obstacle) == (described, "")


@pytest.mark.parametrize("text", AS_THEY_ARE)
def test_any_other_statement_is_asked_word_for_word(text):
    assert read_plan(text) == Plan(text)


@pytest.mark.parametrize(("text", "obstacle"), rows(BEYOND))
def test_what_no_plan_can_carry_is_named(text, obstacle):
    assert read_plan(text).obstacle.startswith(obstacle)


def test_a_model_that_reads_keeps_the_time_and_the_absence_of_such_words():
    plan = read_plan("fewer than three flasks are on the shelf for 2 minutes")
    assert plan.obstacle and plan.is_absence and plan.lasting_s == 120
    assert read_plan("the stove is on and nobody is here").is_absence
    assert not read_plan("a person is not wearing goggles").is_absence
    assert not read_plan("nobody should be in the cell").is_absence


def test_what_a_camera_cannot_tell_is_noted():
    plan = read_plan("nobody is in the lab after 6pm")
    assert plan.condition == "not (someone is in the lab)" and "`quiet` hours" in plan.caveat
    assert "unknown in the dark" in read_plan("the lights aren't on").caveat


def test_a_count_says_what_it_leaves_out():
    assert 'for "at the bench" alone' in str(read_plan("two people are at the bench"))
    assert "any person" in str(read_plan("more than two visitors are in view"))


@pytest.mark.parametrize(
    ("text", "condition"),
    [
        ("someone is on the grass", "count(person) is at least 1"),
        ("a car is parked in the bay", "count(car) is at least 1"),
        ("nobody is at the bench", "not (count(person) is at least 1)"),
        ("a person is lying on the floor", "a person is lying on the floor"),
        ("a puddle is on the floor", "a puddle is on the floor"),
    ],
)
def test_in_a_polygon_the_detector_tells_what_it_can(text, condition):
    assert read_plan(text, in_polygon=True).condition == condition


@pytest.mark.parametrize(
    ("text", "statement"),
    [
        ("nobody is in the room", "there is a person in the room"),
        ("A red car is on the road.", "there is a red car on the road"),
        ("someone is in view", "a person is in view"),
        ("a car is in view", "a car is in view"),
        ("the laptop is not on the desk", "the laptop is on the desk"),
        ("a person is lying on the floor", "a person is lying on the floor"),
    ],
)
def test_a_model_that_scores_is_asked_whether_there_is_such_a_thing(text, statement):
    assert for_scoring(read_plan(text)) == statement
    assert for_scoring(Plan(text, stated=True)) == text


def test_lengths_of_time():
    lengths = {"90s": 90, "1h 30min": 5400, "2.5 Hours": 9000, "a day": 86_400, "5": None}
    assert {text: seconds_in(text) for text in lengths} == lengths
