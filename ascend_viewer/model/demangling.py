"""Turning kernels' mangled C++ symbols back into the names that their authors wrote."""

import re

# The demangler recurses on nesting, and each back reference can double its output.
_LONGEST = 1024
_MOST_BACK_REFERENCES = 32
_BACK_REFERENCE = re.compile(r"[ST][0-9A-Z]{0,2}_")
_SUFFIX = re.compile(r"(_\d+)?(_mix_ai[cv])?$")
"""Ascend C's compiler appends a tiling key and the kind of core to the symbol."""
_LITERAL_TYPE = re.compile(r"\b(\d+)(?:u?l{1,2}|u)\b")


def demangled(name: str) -> str:
    """`_Z6kernelILj128ELj32EEvv` as `kernel<128, 32>`. Any other name stays as it is."""
    if not name.startswith("_Z") or len(name) > _LONGEST:
        return name
    if len(_BACK_REFERENCE.findall(name)) > _MOST_BACK_REFERENCES:
        return name
    import pycxxfilt

    symbol = _SUFFIX.sub("", name, count=1)
    try:
        signature = pycxxfilt.demangle(symbol) or symbol
    except ValueError:
        return name
    function = _without_parameters(signature).removeprefix("void ")
    suffix = name.removeprefix(symbol).lstrip("_")
    return _LITERAL_TYPE.sub(r"\1", function) + (f" [{suffix}]" if suffix else "")


def _without_parameters(signature: str) -> str:
    if not signature.endswith(")"):
        return signature
    depth = 0
    for place in range(len(signature) - 1, 0, -1):
        depth += {")": 1, "(": -1}.get(signature[place], 0)
        if not depth:
            return signature[:place]
    return signature
