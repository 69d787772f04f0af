"""The settings of the settlements: how many are automatic, and the user's own."""

from typing import Annotated, Literal

from msgspec import Meta

from ..fields import OptionalName, Section, define_field, describe_choices, enable_when
from ..limits import MAX_SETTLEMENTS

WHEN_PLACED = enable_when("with the action place", lambda section: section.action == "place")


class SettlementSite(Section, frozen=True):
    """An entry of `settlements.sites`."""

    name: Annotated[
        OptionalName,
        define_field("Name", "Empty generates one. The name of an automatic settlement selects that settlement"),
    ] = ""
    action: Annotated[
        Literal["place", "rename", "delete"],
        define_field("Action", "What the entry does"),
        describe_choices(
            place="Add a settlement here, or move an automatic one here",
            rename="Give an automatic settlement this name",
            delete="Remove an automatic settlement",
        ),
    ] = "place"
    replaces: Annotated[
        OptionalName, define_field("Replaces", "The generated name of the automatic settlement, if the name differs")
    ] = ""
    kind: Annotated[
        Literal["hamlet", "village", "town", "castle"], define_field("Type", "Its size and its buildings"), WHEN_PLACED
    ] = "village"
    east_m: Annotated[
        float, define_field("East", "Position east of the world's center", -1e6, 1e6, "m"), WHEN_PLACED
    ] = 0.0
    north_m: Annotated[
        float, define_field("North", "Position north of the world's center", -1e6, 1e6, "m"), WHEN_PLACED
    ] = 0.0


class SettlementSettings(Section, frozen=True):
    count: Annotated[
        int, define_field("Count", "How many towns, villages, hamlets and castles to place", 0, MAX_SETTLEMENTS)
    ] = 0
    sites: Annotated[
        tuple[SettlementSite, ...],
        Meta(max_length=MAX_SETTLEMENTS),
        define_field("Sites", "Your own settlements, and changes to automatic ones"),
    ] = ()
