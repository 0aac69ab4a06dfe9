"""Block Kit's documented limits, written apart from the bot's own idea of them."""

import json
import re

# Undocumented: the smallest sizes at which msg_blocks_too_long has been reported.
TOO_MUCH_TEXT = 11_341
TOO_MUCH_JSON = 13_200

BLOCKS = {"section", "context", "actions", "image", "divider", "header", "input", "rich_text", "markdown", "table"}
STRINGS = {"block_id": 255, "action_id": 255, "alt_text": 2000, "url": 3000, "image_url": 3000}
# Per type: the fields that it needs, and the most characters or items in each.
REQUIRED = {
    "header": ["text"],
    "context": ["elements"],
    "actions": ["elements"],
    "image": ["alt_text"],
    "input": ["label", "element"],
    "button": ["text"],
    "overflow": ["options"],
    "static_select": ["options"],
    "radio_buttons": ["options"],
    "mrkdwn": ["text"],
    "plain_text": ["text"],
    "table": ["rows"],
    "raw_text": ["text"],
}
MOST = {
    "section": {"fields": 10},
    "context": {"elements": 10},
    "table": {"rows": 100, "column_settings": 20},
    "actions": {"elements": 25},
    "button": {"value": 2000},
    "overflow": {"options": 5},
    "static_select": {"options": 100},
    "radio_buttons": {"options": 10},
    "option": {"value": 150},
    "modal": {"private_metadata": 3000, "callback_id": 255},
    "mrkdwn": {"text": 3000},
    "plain_text": {"text": 3000},
}
PLAIN_TEXTS = {
    "header": {"text": 150},
    "button": {"text": 75},
    "option": {"text": 75},
    "static_select": {"placeholder": 150},
    "plain_text_input": {"placeholder": 150},
    "input": {"label": 2000},
    "image": {"title": 2000},
    "modal": {"title": 24, "submit": 24, "close": 24},
}


def walk(part, path=""):
    """Every object within `part`, with its JSON pointer."""
    if isinstance(part, dict):
        yield path, part
    children = part.items() if isinstance(part, dict) else enumerate(part) if isinstance(part, list) else ()
    for key, child in children:
        yield from walk(child, f"{path}/{key}")


def too_long(blocks):
    text = sum(len(part["text"]) for _, part in walk(blocks) if isinstance(part.get("text"), str))
    return text >= TOO_MUCH_TEXT or len(json.dumps(blocks, ensure_ascii=False, separators=(",", ":"))) >= TOO_MUCH_JSON


def breaches(blocks, most=50):
    """Why Slack would answer invalid_blocks; empty if it would not."""
    found = [f"no more than {most} items allowed [json-pointer:/blocks]"] if len(blocks) > most else []
    if _repeats([block.get("block_id") for block in blocks]):
        found.append("block_id already exists [json-pointer:/blocks]")
    for number, block in enumerate(blocks):
        if block.get("type") not in BLOCKS:
            found.append(f"unsupported type [json-pointer:/blocks/{number}/type]")
        if _repeats([part.get("action_id") for _, part in walk(block)]):
            found.append(f"action_id already exists [json-pointer:/blocks/{number}]")
    for path, part in walk(blocks, "/blocks"):
        kind = part.get("type") or ("option" if re.search(r"/options/\d+$", path) else "")
        found += [f"{fault} [json-pointer:{path}]" for fault in _faults(kind, part)]
    return found


def view_breaches(view):
    found = [*_faults("modal", view), *breaches(view.get("blocks", []), most=100)]
    if not view.get("title"):
        found.append("missing required field: title")
    if not view.get("submit") and any(block["type"] == "input" for block in view.get("blocks", [])):
        found.append("must define submit to use an input block")
    return found


def _repeats(values):
    given = [value for value in values if value]
    return len(set(given)) < len(given)


def _faults(kind, part):
    for field in REQUIRED.get(kind, ()):
        if not part.get(field):
            yield f"missing or empty field: {field}"
    for field, most in (STRINGS | MOST.get(kind, {})).items():
        if len(part.get(field) or "") > most:
            yield f"{field} must be at most {most} long"
    for field, most in PLAIN_TEXTS.get(kind, {}).items():
        if field in part and (part[field].get("type") != "plain_text" or len(part[field].get("text", "")) > most):
            yield f"{field} must be plain_text of at most {most} characters"
    if kind == "section" and not (part.get("text") or part.get("fields")):
        yield "must define either text or fields"
    if kind == "section" and any(len(field["text"]) > 2000 for field in part.get("fields", ())):
        yield "a field must be at most 2000 long"
    if kind == "image" and ("slack_file" in part) == ("image_url" in part):
        yield "must define one of image_url and slack_file"
    if kind == "button" and not part.get("url", "http").startswith("http"):
        yield "invalid url"
    if _repeats([option.get("value") for option in part.get("options", ())]):
        yield "options must have unique values"
