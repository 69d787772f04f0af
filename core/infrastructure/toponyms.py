"""Generated names of settlements, peaks and waters. The seed selects one style for the whole world."""

from itertools import count, islice, product

from ..numerics.hashing import derive_seed

SETTLEMENT_NAME_PURPOSE = "settlements"
# Each style has its first and its last elements.
STYLES = (
    (
        "Ash Alder Barrow Black Brad Brom Chal Cold Cran Dun Elm Fair Fern Haver Hazel Holm Kings Lang Marl Mel Nether "
        "Oak Pen Raven Red Rush Sal Shel Stan Thorn Wend Whit Wil Win Wool Yar",
        "bury by combe cote dale den field gate ham hurst ley low stead stow thorpe ton well wick worth",
    ),
    (
        "Arn Ask Birke Bjorn Bratt Eid Eike Elg Fager Gran Grim Hall Hauk Hval Jarn Kald Kvit Lang Lyng Myr Orm Ravn "
        "Rein Sand Sel Skog Sol Stein Svart Tor Ulv Vester",
        "berg borg by dal gard haug heim holt lund mark mo rud set stad tun vang voll",
    ),
    (
        "Adel Alten Birken Blanken Buchen Eber Eichen Erlen Falken Finster Greifen Hagen Hasel Hirsch Hohen Kalten "
        "Langen Lichten Linden Nieder Ober Raben Rosen Roten Schwarz Sonnen Tannen Weiden Wolfs Zell",
        "au berg burg dorf eck feld fels hain hausen heim hofen rode stadt stein tal wald weiler",
    ),
    (
        "Alv Arm Bell Brenn Cald Carr Cast Cerv Corv Fior Font Garr Lav Lor Marr Mont Nov Olm Pall Rav Ross Salv Serr "
        "Tarr Torr Vall Verd Vill",
        "ago ana ara ella ena enza era essa etto iano ina ino ola one osa otto ura",
    ),
    (
        "Bel Bor Brez Bystr Dobr Drag Dub Gor Grab Jasen Javor Kalin Kamen Kras Lesk Lip Lub Mal Orl Rad Rak Sokol "
        "Star Topol Vel Vran Zelen Zlat",
        "ava ec enka evo ica ice ik in ina insk ishte nik ov ovec ovka ovo",
    ),
)
# The last elements for each kind of natural feature, in the order of STYLES. No settlement has any of them.
FEATURE_SUFFIXES = {
    "peak": ("fell tor crag pike", "tind fjell kamp horn", "horn kopf spitz kogel", "one accio aro ale",
             "ac ovac njak ash"),
    "lake": ("mere water tarn pool", "vatn tjern sjo vann", "see weiher maar teich", "eno ise iso ello",
             "sko no isko insko"),
    "river": ("burn beck bourne brook", "elv aa bekk os", "ach bach ahe itz", "ia io ente isa",
              "na ka itsa usha"),
    "forest": ("shaw chase grove weald", "mork moen lia hult", "hart forst loh holz", "eto eta aia uzzo",
               "ovina je ovje ishka"),
}  # fmt: skip


def make_names(seed: int, purpose: str, name_count: int) -> list[str]:
    """Return `name_count` distinct names. A smaller `name_count` gives a prefix of the same list.

    A `purpose` in FEATURE_SUFFIXES gives names for that kind of feature.
    """
    style_index = derive_seed(seed, "name style") % len(STYLES)
    prefixes, suffixes = (elements.split() for elements in STYLES[style_index])
    if purpose in FEATURE_SUFFIXES:
        suffixes = FEATURE_SUFFIXES[purpose][style_index].split()

    def shuffle_elements(elements: list[str]) -> list[str]:
        # A checksum is linear, so a second one over its digits is needed to decorrelate the purposes.
        return sorted(elements, key=lambda element: derive_seed(derive_seed(seed, purpose + element), "name order"))

    prefixes, suffixes = shuffle_elements(prefixes), shuffle_elements(suffixes)
    # Every prefix is used once before any is repeated.
    names = list(
        dict.fromkeys(
            prefix + suffixes[(index + shift) % len(suffixes)]
            for shift, (index, prefix) in product(range(len(suffixes)), enumerate(prefixes))
        )
    )
    numbered_names = (f"{name} {number}" if number > 1 else name for number in count(1) for name in names)
    return list(islice(numbered_names, name_count))
