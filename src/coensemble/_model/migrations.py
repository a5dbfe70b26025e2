"""Rewriting the manifest of an older model file into today's format."""

from typing import Any

_FORMAT_1_RECORDS = {"Assurance": "ErrorRates", "Encoder": "TableEncoder", "Shortcut": "Distilled"}
_FORMAT_1_FIELDS = {
    "assurance": "error_rates",
    "form": "transform",
    "preference": "class_weight",
    "sharpness": "inverse_temperature",
    "shortcut": "distilled",
}


def _on_blocks(transform: Any) -> Any:
    """Put a join before a transform of format 1, which took all features as one matrix."""
    join = {"record": "Join", "fields": {"names": ["dense", "sparse"]}}
    return {"record": "Chain", "fields": {"steps": [join, transform]}}


def _from_format_1(data: Any) -> Any:
    match data:
        case {"record": name, "fields": fields}:
            fields = {_FORMAT_1_FIELDS.get(k, k): _from_format_1(v) for k, v in fields.items()}
            if name in ("Member", "Shortcut"):
                fields["transform"] = _on_blocks(fields["transform"])
            elif name in ("Predictor", "NumberPredictor"):
                fields["trust"] = [_on_blocks(each) for each in fields["trust"]]
            return {"record": _FORMAT_1_RECORDS.get(name, name), "fields": fields}
        case {"dict": content}:
            return {"dict": {key: _from_format_1(item) for key, item in content.items()}}
        case list():
            return [_from_format_1(item) for item in data]
    return data


def migrate(model: Any, stored_format: int) -> Any:
    """Return the packed `model` of a manifest as today's format would have stored it."""
    model = _from_format_1(model) if stored_format == 1 else model
    # Format 3 only added fields, whose defaults give what format 2 did. Format 4 has a list.
    return [model] if stored_format < 4 else model
