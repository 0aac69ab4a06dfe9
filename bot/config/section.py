"""What every part of the config shares."""

import re
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from detectors.seconds import DAY, HOUR, WEEK

SECONDS_IN = {"s": 1, "m": 60, "h": HOUR, "d": DAY, "w": WEEK}
SPELLED_UNIT = re.compile(r"(?:(s)ec(?:ond)?|(m)in(?:ute)?|(h)(?:ou)?r|(d)ay|(w)eek)s?")


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)


def parse_duration(value: object) -> int:
    """Seconds in `90s`, `30m`, `1h30m`, `2 hours` or `1w`."""
    text = SPELLED_UNIT.sub(r"\1\2\3\4\5", str(value).strip().lower())
    if not re.fullmatch(r"(\d{1,9} ?[smhdw] ?)+", text):
        raise ValueError("write a duration with its unit, such as 90s, 30m, 2h or 1d")
    return sum(int(count) * SECONDS_IN[unit] for count, unit in re.findall(r"(\d+) ?([smhdw])", text))


Duration = Annotated[int, BeforeValidator(parse_duration), Field(gt=0)]
