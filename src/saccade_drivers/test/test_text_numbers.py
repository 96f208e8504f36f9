import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from saccade_core.observations import Region
from saccade_drivers.perceivers.text_lines import Line
from saccade_drivers.perceivers.text_numbers import find_number


def line(text, x=0, y=0):
    """Each character is 10 pixels wide."""
    return Line(text, 1.0, tuple(Region(x + 10 * i, y, 10, 20) for i in range(len(text))))


def value_of(*lines):
    number = find_number(lines)
    return number.value if number else math.nan


@pytest.mark.parametrize(
    ("text", "value", "digits"),
    [
        ("87%", 87, "87"),
        ("-3.5", -3.5, "-3.5"),
        ("T −12 °C", -12, "−12"),
        ("1,250", 1250, "1,250"),
        ("$1,234,567.50", 1234567.5, "1,234,567.50"),
        ("HP 40/100", 40, "40"),
        ("HP40", 40, "40"),
        ("Level-3", 3, "3"),
        ("No.5", 5, "5"),
        ("at .5", 0.5, ".5"),
        ("3,5 V", 3.5, "3,5"),
        ("0,125", 0.125, "0,125"),
        ("1,2,3", 1, "1,2,3"),
        ("４２", 42, "４２"),
        ("O", 0, "O"),
        ("Net: - 0.42 kg", -0.42, "- 0.42"),
        ("SO2 3,1e-2 %", 0.031, "3,1e-2"),
    ],
)
def test_the_first_number_and_its_box(text, value, digits):
    number = find_number([line(text)])
    box = number.box
    assert (number.value, text[box.x // 10 : (box.x + box.width) // 10]) == (value, digits)


READ = {
    "— 18.6 °C": -18.6,
    "+ 4.1 mV": 4.1,
    "dT=-.5": -0.5,
    "-$12": -12,
    "15-20 V": 15,
    "7.1E-09 Torr": 7.1e-9,
    "7.1 E-9": 7.1e-9,
    "7.1E - 9": 7.1e-9,
    "-3e+4": -3e4,
    "1.013E3 hPa": 1013,
    "1,013E3 hPa": 1013,
    "6.8×10⁻⁵ Pa": 6.8e-5,
    "6.8×10-⁵ Pa": 6.8e-5,
    "6.8 x 10^5": 6.8e5,
    "6.8·10-5": 6.8e-5,
    "13.6eV": 13.6,
    "1920x1080": 1920,
    "48 000 Hz": 48000,
    "2\u202f048\u202f000,5": 2048000.5,
    "Speed: 3 600 rpm": 3600,
    "12 500 rpm": 12500,
    "HP 100 1000": 100,
    "T12: 40": 40,
    "CH12 3.3 V": 3.3,
    "C02 612 ppm": 612,
    "9'876.5": 9876.5,
    "9.876,5": 9876.5,
    "9.876.543": 9876543,
    "12,34,567": 1234567,
    "9876,543": 9876.543,
    "1.250": 1.25,
    "23.5 450": 23.5,
    "NO2 41 ppb": 41,
    "NO₂ 41 ppb": 41,
    "C02: 612 ppm": 612,
    "H2O 3.5 %": 3.5,
    "PM2.5 18": 18,
    "PM10 level 35": 35,
    "SpO2 97%": 97,
    "CH1 -3.30 V": -3.3,
    "T2=-80": -80,
    "Temp1 23.5": 23.5,
    "Zone 2: 180 °C": 180,
    "m³/h 14": 14,
    "14 m²": 14,
    "HP40/100": 40,
    "pH7.01": 7.01,
    "温度23.5": 23.5,
    "Time 12:30": 12,
    "5Ohm": 5,
}
IN_DOUBT = [
    *("GAME OVER", "CO2", "CO2 --- ppm", "Sensor2 offline", "Temp1: ---", "CO2612 ppm"),
    *("T123.5", "02 20.9%", "CO 2 612", "Tank 2 500 l", "Channel 1 23.5", "HP40 MP 20"),
    *("T-18°C 60%", "T25°C 60%", "T5°C 60%", "T5 °C 60%", "T25 60%", "T-5 60%", "Temp-5 60%"),
    *("U5V 2A", "U5 V 2 A", "CO35 ppm 21°C", "HP 80 100", "Bay 10 250 g", "Bay 100 250 g"),
    *("Oven - 180", "Temp-3.5", "Temp-3°C", "- 5 +", "--5", "7.25-"),
    *("7.1E", "7.1E-", "7.1 E9", "6.8x105", "10-3 mbar", "7.1-09", "2³", "1e999"),
    *("1.2.3", "1,234,56", "12.34,5", "31.12.2026", "12 .5", "12. 5", "1, 250", "1½"),
    *("1O5", "5O", "O.5", "l23", "4k7", "0L", "0.L"),
]


@pytest.mark.parametrize(("text", "value"), READ.items())
def test_as_instruments_write_it(text, value):
    assert value_of(line(text)) == value


@pytest.mark.parametrize("text", IN_DOUBT)
def test_what_has_no_one_reading_is_unknown(text):
    assert math.isnan(value_of(line(text)))


def test_a_sign_or_a_label_may_be_a_line_of_its_own():
    assert value_of(line("-"), line("0.42 kg", x=200)) == -0.42
    assert value_of(line("-"), line("0.42 kg", y=40)) == 0.42
    assert math.isnan(value_of(line("Net -"), line("0.42 kg", x=200)))
    assert value_of(line("CO2"), line("612", y=40)) == 612
    assert find_number([]) is None


@given(
    st.integers(-(10**12), 10**12), st.sampled_from(["", "Gold: ", "CO2 "]), st.sampled_from(", '")
)
def test_any_integer_reads_back(number, label, mark):
    assert value_of(line(f"{label}{number:,} coins".replace(",", mark))) == number


@given(st.floats(-1e99, 1e99), st.sampled_from(["{:.3e}", "{:+.2E} mbar", "{:.2f}", "{:,.1f}"]))
def test_any_float_reads_back(number, form):
    written = form.format(number)
    assert value_of(line(written)) == float(written.removesuffix(" mbar").replace(",", ""))


@given(st.text(min_size=1) | st.text("0123 .,'-+Ee^x⁻³₂CO:", min_size=1))
def test_any_text_can_be_searched(text):
    whole = line(text)
    if number := find_number([whole]):
        assert not math.isinf(number.value)
        assert number.box.fits(whole.box.width, whole.box.height)
