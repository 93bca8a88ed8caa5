"""A recipe holds the numbers of a trainer's algorithm that are not settings. A run saves it, and resumes under it.

Recipes are named tuples of numbers, flags and other such tuples. A change of algorithm that none expresses takes a
new `version`, and the trainer either keeps the earlier versions working or refuses them.
"""

from typing import Any, cast, get_type_hints

import numpy as np

from tdgammon.errors import SettingError, check_real, check_whole

_LARGEST = 10**10


def check_flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise SettingError(f"{name} must be true or false, not {value!r}")
    return bool(value)


def _checked(name: str, field: Any, value: Any) -> Any:
    if field is bool:
        return check_flag(name, value)
    check: Any = {int: check_whole, float: check_real}.get(field)
    return check(name, value, 0, _LARGEST) if check else recipe_from_json(field, value)


def recipe_to_json(recipe: Any) -> Any:
    if isinstance(recipe, tuple):
        return {name: recipe_to_json(value) for name, value in cast(Any, recipe)._asdict().items()}
    return recipe


def recipe_from_json[Recipe](kind: type[Recipe], saved: Any) -> Recipe:
    """Read a recipe and check it. A missing field takes its default, so a new one must default to the old way."""
    if not isinstance(saved, dict):
        raise ValueError(f"its recipe has {saved!r:.40} in place of a table")
    kinds, fields = get_type_hints(kind), dict[str, Any]()
    if unknown := saved.keys() - kinds.keys():
        raise ValueError(f"its recipe has {unknown.pop()!r}, so it needs a newer tdgammon")
    for name, field in kinds.items():
        if name in saved or name not in cast(Any, kind)._field_defaults:
            fields[name] = _checked(name, field, saved[name])
    recipe = kind(**fields)
    if hasattr(recipe, "check"):
        recipe.check()
    return recipe


def changed_recipe(recipe: Any, changes: dict[str, Any]) -> Any:
    """A recipe with some of its fields changed, checked as a saved one would be."""
    recipe._replace(**changes).check()  # First, since it names the narrower limits.
    return recipe_from_json(type(recipe), recipe_to_json(recipe) | changes)


def check_version(version: int, newest: int) -> None:
    if version > newest:
        raise ValueError(f"its recipe has version {version}, so it needs a newer tdgammon")
