"""Writes the Modelfile that tells Ollama where a GGUF file is, how a chat is laid out for it, and how to sample."""

import contextlib
import re

from chalklm.data import Turn
from chalklm.errors import ChalkError
from chalklm.files.foreign.llama_cpp_tokens import opening
from chalklm.files.foreign.tokenizers import chat_text
from chalklm.models import GPTConfig
from chalklm.tokenisers import Tokeniser
from chalklm.tokenisers.specials import Role

LONGEST_CONTEXT = 4096  # Ollama's usual one. It sets aside the memory for all of it
_SAID = "\ue000said\ue001"
_CONTENT, _LAST = "{{ .Content }}", "eq (len (slice $.Messages $i)) 1"


def modelfile_for(gguf: str, config: GPTConfig, tokeniser: Tokeniser) -> str:
    if '"' in gguf or not gguf.isprintable():
        raise ChalkError(f"A Modelfile cannot name the file {gguf!r:.60}. Choose a name of plain letters and digits.")
    context = min(config.context, LONGEST_CONTEXT)
    lines = [f'FROM "./{gguf}"']
    with contextlib.suppress(ChalkError, ValueError):  # Ollama then guesses one from the template in the GGUF file
        template = _chat_template(tokeniser) if tokeniser.framing == "conversations" else "{{ .Prompt }}"
        lines.append(f'TEMPLATE """{template}"""')
    parameters = {
        "num_ctx": context,
        "num_predict": max(context, 256),  # a model may never end its text by itself
        "repeat_penalty": 1,  # its usual one would punish a small vocabulary for using a letter twice
    }
    lines += [f"PARAMETER {name} {value}" for name, value in parameters.items()]
    return "\n".join(lines) + "\n"


def _chat_template(tokeniser: Tokeniser) -> str:
    """In Go's template language. What goes between the turns is found by laying out made-up ones."""
    start, asked = _between(tokeniser, "user")
    _, to_answer, to_ask, _ = _between(tokeniser, "user", "assistant", "user")
    with contextlib.suppress(ChalkError, ValueError):  # some models take no system message
        before, after, _ = _between(tokeniser, "system", "user")
        start = _when(".System", before + "{{ .System }}" + after, start)
    if tokeniser.follows_up:
        turn = _when('eq .Role "user"', _CONTENT + _when(_LAST, "", to_answer))
        turn += _when('eq .Role "assistant"', _CONTENT + to_ask)
    else:  # it has learnt only single questions, so it is shown the latest alone
        turn = _when(_LAST, _CONTENT)
    return start + "{{ range $i, $_ := .Messages }}" + turn + "{{ end }}" + asked


def _when(condition: str, then: str, otherwise: str = "") -> str:
    return "{{ if " + condition + " }}" + then + ("{{ else }}" + otherwise) * bool(otherwise) + "{{ end }}"


def _between(tokeniser: Tokeniser, *roles: Role) -> list[str]:
    """One more text than there are turns, unless the template leaves some out. Each is escaped for the Modelfile.

    Ollama itself puts the first token before it all.
    """
    text = chat_text(tokeniser, [Turn(role, _SAID) for role in roles]).removeprefix(opening(tokeniser) or "")
    return [re.sub(r'\{(?=\{|\Z)|"(?=""|\Z)', r"{{ `\g<0>` }}", part) for part in text.split(_SAID)]
