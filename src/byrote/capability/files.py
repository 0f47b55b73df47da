"""Strict YAML, to and from the stored models."""

import difflib
import hashlib
import json
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from byrote.errors import UsageError

Model = TypeVar("Model", bound=BaseModel)
_LARGEST = 1_000_000  # bytes
_DEEPEST = 20


class _Loader(yaml.CBaseLoader):
    """Every scalar stays text until the schema types it, so `no` and `010` mean what they say."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        if len(mapping) < len(node.value):
            raise yaml.MarkedYAMLError(problem="a key appears twice", problem_mark=node.start_mark)
        return mapping

    def construct_scalar(self, node: yaml.ScalarNode) -> Any:
        is_null = not node.style and node.value in ("", "null", "~")
        return None if is_null else super().construct_scalar(node)


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_list(self, data: Any) -> yaml.SequenceNode:
        short = all(isinstance(item, int) or (isinstance(item, str) and len(item) < 30) for item in data)
        return self.represent_sequence("tag:yaml.org,2002:seq", data, flow_style=short)


_Dumper.add_representer(list, _Dumper.represent_list)


def parse(model: type[Model], content: bytes, path: Path) -> Model:
    try:
        _check_size(content)
        data = yaml.load(content, _Loader)
        if isinstance(data, dict) and "format" in data:
            if data["format"] != "1":
                raise yaml.YAMLError(f"it is in format {data['format']}, which needs a newer byrote")
            data["format"] = 1
        return model.model_validate(data)
    except yaml.YAMLError as error:
        cause = " ".join(str(error).replace('in "<byte string>", ', "at ").split())
    except ValidationError as error:
        problem = error.errors()[0]
        cause = f"{'.'.join(map(str, problem['loc'])) or 'the file'}: {problem['msg']}"
    raise UsageError("BAD_FILE", f"{path} cannot be used: {cause}. Mend it, or restore it from git.")


def _check_size(content: bytes) -> None:
    if len(content) > _LARGEST:
        raise yaml.YAMLError(f"it is over {_LARGEST:,} bytes")
    depth = 0
    for event in yaml.parse(content, _Loader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > _DEEPEST or isinstance(event, yaml.AliasEvent):
            raise yaml.YAMLError(f"it uses an alias, or nests more than {_DEEPEST} deep")


def as_data(model: BaseModel) -> dict[str, Any]:
    return model.model_dump(mode="json", exclude_defaults=True)


def digest_of(content: object) -> str:
    """Of plain data. It is stored in approvals and verdicts, so its form must never change."""
    return "sha256:" + hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def as_yaml(model: BaseModel) -> str:
    return yaml.dump(as_data(model), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=110)


def difference(before: BaseModel, after: BaseModel) -> str:
    """Between two versions of a file."""
    old, new = (as_yaml(each).splitlines(keepends=True) for each in (before, after))
    return "".join(
        difflib.unified_diff(old, new, f"v{dict(before)['version']}", f"v{dict(after)['version']}")
    )
