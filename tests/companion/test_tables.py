"""A table's download holds numbers that a spreadsheet can read."""

import pandas as pd

from linfuse.companion.intervals import Interval
from linfuse.companion.tables import as_csv


def test_numbers_that_a_chapter_formatted_are_numbers_in_the_download():
    printed = f"{Interval(-0.5, -1.25, 0.25):.2f}"
    table = pd.DataFrame({"Printed": [printed, "−3"], "Size": ["2 to 5", "all"]})
    assert as_csv(table, 1).splitlines() == [
        ",Printed,Printed (low),Printed (high),Size",
        "0,-0.50,-1.25,0.25,2 to 5",
        "1,-3,,,all",
    ]
