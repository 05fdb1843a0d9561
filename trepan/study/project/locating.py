"""Looks for a project's files, and tells whether each is still the one that was saved."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

from trepan.errors import TrepanError
from trepan.progress import Progress
from trepan.study.model_host import code_fingerprint
from trepan.study.project.contents import ModelRecipe, Recipe, TableRecipe
from trepan.study.project.pointers import Pointer, digest_at, is_plain_name, pointer_to


class Role(StrEnum):
    """What a file is to a project."""

    TABLE = "table"
    HELD_BACK = "held-back table"
    MODEL = "model"
    SECOND = "second model"


@dataclass(frozen=True)
class FileStatus:
    """A project's file as it was saved, and what has been found in its place."""

    role: Role
    saved: Pointer
    found: Pointer | None
    runs_code: bool = False

    @property
    def is_same(self) -> bool:
        """Whether a file with the saved content was found."""
        return self.found == self.saved

    @property
    def fault(self) -> str:
        """Why the project's file cannot be used, if it cannot."""
        name = f"{self.role} {self.saved.name}"
        if not self.found:
            return f"The {name} is not where the project left it."
        if self.found.name != self.saved.name and not self.is_same:
            return f"{self.found.name} is not the same as the project's {name}."
        return "" if self.is_same else f"The {name} has changed since the project was saved."


FileStatuses = Mapping[Role, FileStatus]


def pointers_in(recipe: Recipe) -> dict[Role, Pointer]:
    """Return the pointers to a recipe's table, held-back table and models, where it has them."""
    parts = {Role.TABLE: recipe.table, Role.HELD_BACK: recipe.held_back, Role.MODEL: recipe.model}
    parts[Role.SECOND] = recipe.against.model if recipe.against else None
    return {
        r: part.file for r, part in parts.items() if isinstance(part, TableRecipe | ModelRecipe)
    }


def paths_in(recipe: Recipe) -> list[Path]:
    """Return the paths of all of a recipe's files, with its model's companions."""
    models = recipe.model, recipe.against and recipe.against.model
    companions = (file for m in models if isinstance(m, ModelRecipe) for file in m.companions)
    return [each.path for each in (*pointers_in(recipe).values(), *companions) if each.path]


def pointing(recipe: Recipe, pointers: Mapping[Role, Pointer]) -> Recipe:
    """Return the recipe with the same choices, for these files."""
    table, held_back, model = recipe.table, recipe.held_back, recipe.model
    if isinstance(table, TableRecipe):
        table = replace(table, file=pointers.get(Role.TABLE, table.file))
    if held_back:
        held_back = replace(held_back, file=pointers.get(Role.HELD_BACK, held_back.file))
    if isinstance(model, ModelRecipe):
        model = replace(model, file=pointers.get(Role.MODEL, model.file))
    if (against := recipe.against) and isinstance(other := against.model, ModelRecipe):
        against = replace(against, model=replace(other, file=pointers.get(Role.SECOND, other.file)))
    return replace(recipe, table=table, held_back=held_back, model=model, against=against)


def moved_to(recipe: Recipe, pointers: Mapping[Role, Pointer]) -> Recipe:
    """Return the recipe with those of the pointers that lead to its very files."""
    own = pointers_in(recipe)
    return pointing(
        recipe, {role: each for role, each in pointers.items() if each == own.get(role)}
    )


def found_paths(statuses: FileStatuses) -> list[Path]:
    """Return where each file was found, changed or not."""
    return [each.found.path for each in statuses.values() if each.found and each.found.path]


def same_files(findings: FileStatuses) -> dict[Role, Pointer]:
    """Return the pointers to those files that were found unchanged."""
    return {role: each.found for role, each in findings.items() if each.found and each.is_same}


def look_for(
    pointers: Mapping[Role, Pointer], folders: Iterable[Path], progress: Progress
) -> FileStatuses:
    """Look for each file at its own path, and then by its name in the `folders`."""
    findings, folders = {}, list(folders)
    for role, saved in pointers.items():
        beside = [folder / saved.name for folder in folders if is_plain_name(saved.name)]
        findings[role] = look_at(role, saved, filter(None, (saved.path, *beside)), progress)
    return findings


def look_at(role: Role, saved: Pointer, paths: Iterable[Path], progress: Progress) -> FileStatus:
    """Find the first of the paths with the saved content, or else the first that exists."""
    found = None
    for path in dict.fromkeys(paths):
        if (digest := digest_at(path, progress)) and (not found or digest == saved.sha256):
            found = pointer_to(path, digest)
        if found == saved:
            break
    if role is Role.MODEL and found and found.path:
        # A file that is no model gets its sentence when it is opened.
        with suppress(TrepanError):
            return FileStatus(role, saved, found, bool(code_fingerprint(found.path, progress)))
    return FileStatus(role, saved, found)


def companions_of(model: ModelRecipe, progress: Progress) -> tuple[Path, ...]:
    """Return a model's unchanged companion files, or refuse if one that it needs is not there."""
    found = []
    for saved in model.companions:
        beside = (
            model.file.path and is_plain_name(saved.name) and model.file.path.parent / saved.name
        )
        paths = (path for path in (saved.path, beside) if path)
        if path := next((p for p in paths if digest_at(p, progress) == saved.sha256), None):
            found.append(path)
        elif model.preparation and model.preparation.needs(saved.name):
            raise TrepanError(
                f"{model.file.name} needs {saved.name}, which is missing or has changed since the "
                "project was saved. Put that very file beside the model, or open both again."
            )
    return tuple(found)
