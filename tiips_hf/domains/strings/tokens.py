"""The string language's step tokens, numbered as in ExeDec's released programs."""

from string import ascii_letters, digits

from tiips_hf.dsl import SPECIAL_TOKENS

DELIMITERS = "&,.?!@()[]%{}/:;$#\"' "
ALPHABET = ascii_letters + digits + DELIMITERS
OPERATION_NAMES = (
    "Compose", "Const", "SubStr", "GetSpan", "GetToken", "ToCase", "Replace", "Trim",
    "GetUpto", "GetFrom", "GetFirst", "GetAll", "Substitute", "SubstituteAll", "Remove", "RemoveAll",
)  # fmt: skip
TYPE_NAMES = ("NUMBER", "WORD", "ALPHANUM", "ALL_CAPS", "PROPER_CASE", "LOWER", "DIGIT", "CHAR")
MAX_POSITION, MAX_INDEX = 100, 5

STEP_VOCABULARY = (
    *SPECIAL_TOKENS,
    *OPERATION_NAMES,
    *map(repr, ALPHABET),
    *TYPE_NAMES,
    *("case:PROPER", "case:ALL_CAPS", "case:LOWER", "START", "END"),
    *map(str, range(-MAX_POSITION, MAX_POSITION + 1)),
)
VALUE_VOCABULARY = (*SPECIAL_TOKENS, "|", *ALPHABET)

COMPOSE, CONST, SUBSTR, GET_SPAN, GET_TOKEN, TO_CASE, REPLACE, TRIM = range(3, 11)
GET_UPTO, GET_FROM, GET_FIRST, GET_ALL, SUBSTITUTE, SUBSTITUTE_ALL, REMOVE, REMOVE_ALL = range(11, 19)
FIRST_CHARACTER, FIRST_DELIMITER = 19, 81
NUMBER, WORD, ALPHANUM, ALL_CAPS, PROPER_CASE, LOWER, DIGIT, CHAR = range(102, 110)
TO_PROPER, TO_UPPER, TO_LOWER, START, END = range(110, 115)
ZERO = 215

SUBSTRINGS = (SUBSTR, GET_SPAN, GET_TOKEN, GET_UPTO, GET_FROM)
MODIFICATIONS = (TO_CASE, REPLACE, TRIM, GET_FIRST, GET_ALL, SUBSTITUTE, SUBSTITUTE_ALL, REMOVE, REMOVE_ALL)
