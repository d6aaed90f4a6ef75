"""Which fields hold credentials. The tables go by a field's name, and the check by what the model says of it."""

import re
from functools import cache

from .model import Field, snake_case

#: How the name of a credential ends. An environment and a start-up script count, as people keep secrets there.
NAME = re.compile(
    r"""(^|_)(
        pass(word|wd|phrase|code)s? | pwd | secrets?(_(value|string|binary|text|data))? | credentials?
      | (secret|private|api|access|shared|auth|authentication|authorization|stream|account|client|admin|license
          |activation|registration|subscription|site_secret|primary|secondary|instrumentation)_?key
          (_(pem|data|plaintext|base64|value))?
      | tokens? | jwt | psk | auth_(string|code) | (activation|authorization)_code | connection_strings?
      | kube_?config | (pre_?)?signed_ur[il]s? | sas(_ur[il])? | (upload|download|login|sign_?in)_url
      | env | env_var(iable)?s | environment_variables? | environment_map | user_data
    )$""",
    re.VERBOSE,
)
#: Tokens that page, lock or make a retry safe, and keys that are public or are a table's.
OTHER_NAME = re.compile(
    r"""(^|_)(
        (next|page|pagination|paging|continuation|client|request|idempotency|change|lock|update|sync|skip|marker
          |forward|backward|start|starting|previous|prev|resume|version|revision|creation|consistency|verification
          |sequence|dkim|validation|input|output|max|total|stop)_?tokens?
      | public_\w*key
    )$""",
    re.VERBOSE,
)
PAGING = re.compile(
    r"paginat|next (page|set|group|batch)|idempoten|(more|additional) results|previous API", re.IGNORECASE
)
#: The field only says where the credential is kept.
REFERENCE = re.compile(
    r"^.{0,90}(\bARN\b|Secret Manager|secret ?version|resource name|projects/|name of (the|a) (\w+ )?secret)",
    re.IGNORECASE,
)
SIGNED = re.compile(r"\b(pre-?)?signed\b|\bSAS\b|single-use|temporary UR[IL]", re.IGNORECASE)
DESCRIBED = re.compile(
    r"^(\w+\. )*(the|an?|your)?( ?[\w'-]+){0,3}? ?\b(password|passphrase|private key|secret( access)? key|client secret"
    r"|shared (secret|key)|(access|bearer|auth\w*|session|refresh) token|api key|connection string|pre-?signed ur[il])"
    r"( (for|of|to|that|used|which|in)\b|\.|$)",
    re.IGNORECASE,
)
SENSITIVE_WORD = re.compile(
    "pass(word|phrase)|secret|credential|token|private|[a-z]key$|auth[^o]|seed", re.IGNORECASE
)


def is_something_else(field: Field) -> bool:
    is_paging = "token" in field.name.lower() and PAGING.search(field.documentation) is not None
    return is_paging or (not field.sensitive and REFERENCE.search(field.documentation) is not None)


@cache
def is_named_as_credential(field: Field) -> bool:
    name = snake_case(field.name)
    if name in ("environment", "variables"):
        return re.search(r"environment variable|env var", field.documentation, re.IGNORECASE) is not None
    if re.search("(ur[il]|link)$", name) and SIGNED.search(field.documentation):
        return True
    return bool(NAME.search(name)) and not OTHER_NAME.search(name) and not is_something_else(field)


@cache
def is_described_as_credential(field: Field) -> bool:
    """By its documentation, or by the model's own mark. Most marked fields are only personal, such as addresses."""
    is_marked = field.sensitive and SENSITIVE_WORD.search(field.name) is not None
    return (is_marked or DESCRIBED.search(field.documentation) is not None) and not is_something_else(field)
