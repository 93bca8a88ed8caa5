"""A recipe holds the numbers of a trainer's algorithm that are not settings. A run saves it, and resumes under it.

Recipes are named tuples of numbers and of other such tuples. A change of algorithm that no number expresses takes a
new `version`, and the trainer either keeps the earlier versions working or refuses them.
"""

from typing import Any, TypeVar, cast, get_type_hints

from tdgammon.errors import check_real, check_whole

Recipe = TypeVar("Recipe")

_LARGEST = 10**10


def recipe_to_json(recipe: Any) -> Any:
    if isinstance(recipe, tuple):
        return {name: recipe_to_json(value) for name, value in cast(Any, recipe)._asdict().items()}
    return recipe


def recipe_from_json(kind: type[Recipe], saved: Any) -> Recipe:
    """Read a recipe and check it. A missing field takes its default, so a new one must default to the old way."""
    if not isinstance(saved, dict):
        raise ValueError(f"its recipe has {saved!r:.40} in place of a table")
    kinds, fields = get_type_hints(kind), dict[str, Any]()
    if unknown := saved.keys() - kinds.keys():
        raise ValueError(f"its recipe has {unknown.pop()!r}, so it needs a newer tdgammon")
    for name, field in kinds.items():
        if name in saved or name not in cast(Any, kind)._field_defaults:
            check: Any = {int: check_whole, float: check_real}.get(field)
            fields[name] = check(name, saved[name], 0, _LARGEST) if check else recipe_from_json(field, saved[name])
    recipe = kind(**fields)
    if hasattr(recipe, "check"):
        recipe.check()
    return recipe


def check_version(version: int, newest: int) -> None:
    if version > newest:
        raise ValueError(f"its recipe has version {version}, so it needs a newer tdgammon")
