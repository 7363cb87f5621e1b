"""`params.yaml`, checked so that a mistake names itself and the valid choices."""

import inspect
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_type_hints

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    create_model,
    model_validator,
)

from feldpost.collection.pairs import Pattern, shares_wildcards
from feldpost.errors import UsageError
from feldpost.formats.headings import ROLES
from feldpost.models.targets import ThemesPerCard
from feldpost.orientation.base import OrientationMethod
from feldpost.pretrained.checkpoints import FIRST_RELEASED

Model = TypeVar("Model", bound="Section")
ClassifierName = Literal["forest", "linear", "rbf", "committee", "blend"]


def packaged(name: str) -> Path:
    """A top-level pipeline file: a wheel carries it beside this module, a checkout at its top."""
    beside = Path(__file__).with_name(name)
    return beside if beside.exists() else Path(__file__).parents[3] / name


class Section(BaseModel):
    model_config = ConfigDict(protected_namespaces=())

    @model_validator(mode="before")
    @classmethod
    def _only_known_keys(cls, given: Any) -> Any:
        if isinstance(given, dict) and cls.model_config.get("extra") != "allow":
            for key in given:
                if key not in cls.model_fields:
                    raise ValueError(_unknown("key", key, list(cls.model_fields)))
        return given


def _unknown(kind: str, name: object, choices: list[str]) -> str:
    close = get_close_matches(str(name), choices, n=1)
    hint = f" (did you mean {close[0]!r}?)" if close else ""
    return f"there is no {kind} {name!r}{hint}. The choices are: {', '.join(choices) or 'none'}"


def _paired(pattern: Pattern) -> Pattern:
    if not shares_wildcards(pattern):
        raise ValueError("both names need the same `*` and `?`, in the same order")
    return pattern


def known_roles(columns: dict[str, str | list[str]]) -> dict[str, str | list[str]]:
    for role, headings in columns.items():
        if role not in ROLES:
            raise UsageError(_unknown("role", role, list(ROLES)))
        if role != "theme" and isinstance(headings, list):
            raise UsageError(f"only themes can be in several columns, not {role}")
    return columns


class Data(Section):
    scans: str
    labels: str
    themes: str
    labels_from_folders: bool
    sample: int = Field(ge=1)
    columns: Annotated[dict[str, str | list[str]], AfterValidator(known_roles)] = {}


class Cards(Section):
    long_side: int = Field(ge=64, le=4000)
    crop: bool


class NetworkSettings(Section):
    folder: str | None
    precision: Literal["int8", "float32"]
    model: str | None = FIRST_RELEASED
    careful: bool = False


class EnsembleSettings(Section):
    floor: float = Field(gt=0, lt=1)
    target_precision: float = Field(gt=0, lt=1)


class Evaluation(Section):
    repeats: int = Field(ge=1, le=100)
    share: float = Field(gt=0, lt=1)
    most: int | None = Field(ge=1)
    seed: int = Field(ge=0)


class Tune(Section):
    trials: int = Field(ge=0)
    classifiers: tuple[ClassifierName, ...]
    codebook_sizes: tuple[Annotated[int, Field(ge=4)], ...]
    rbf_centers: tuple[Annotated[int, Field(ge=1)], ...]
    seed: int = Field(ge=0)


class Export(Section):
    rights: str | None = None
    title: str | None = None
    language: Literal["en", "de", "fr"] | None = None
    public: tuple[str, ...] = ()


class Settings(Section):
    """Beside these keys, each feature and classifier has a section that its constructor defines."""

    model_config = ConfigDict(extra="allow")

    data: Data
    cards: Cards
    themes_per_card: ThemesPerCard = "auto"
    orientation: OrientationMethod
    network: NetworkSettings
    features: list[str] = Field(min_length=1)
    classifiers: dict[str, str]
    ensemble: EnsembleSettings
    evaluation: Evaluation
    tune: Tune
    pairs: list[Annotated[Pattern, AfterValidator(_paired)]]
    export: Export = Export()
    scheduler: str | None
    code: str

    def arguments(self, name: str, constructor: type[Any]) -> dict[str, Any]:
        """The section `name`, checked against the constructor's annotations."""
        hints = get_type_hints(constructor.__init__, include_extras=True)
        fields: dict[str, Any] = {
            key: (hints[key], parameter.default)
            for key, parameter in inspect.signature(constructor).parameters.items()
            if key != "network"
        }
        section = create_model(name, __base__=Section, **fields)
        return _checked(section, (self.model_extra or {}).get(name) or {}, name).model_dump(
            exclude_unset=True
        )

    def check_methods(self) -> None:
        """Check the features and classifiers too. It imports them all, which sorting has no time for."""
        from feldpost.features.base import feature_class, feature_names
        from feldpost.models.parts import CLASSIFIERS, check_pairing

        features, sections = feature_names(), self.model_extra or {}
        for place, kind, names, choices in (
            ("", "key", sections, [*type(self).model_fields, *features, *CLASSIFIERS]),
            ("features: ", "feature", self.features, features),
            ("classifiers: ", "feature", self.classifiers, features),
        ):
            if unknown := [name for name in names if name not in choices]:
                raise UsageError(f"params.yaml: {place}{_unknown(kind, unknown[0], choices)}.")
        if twice := [name for name in self.features if self.features.count(name) > 1]:
            raise UsageError(f"params.yaml: features: {twice[0]!r} is listed twice.")
        if missing := [name for name in (*self.features, *CLASSIFIERS) if name not in sections]:
            raise UsageError(f"params.yaml: add the line `{missing[0]}: {{}}`, which holds its settings.")
        for name in sections:
            self.arguments(name, CLASSIFIERS.get(name) or feature_class(name))
        for feature, classifier in self.classifiers.items():
            check_pairing(feature, classifier)


def read_settings(path: Path) -> Settings:
    try:
        given = yaml.safe_load(path.read_bytes())
    except (OSError, yaml.YAMLError) as error:
        raise UsageError(f"{path} cannot be read: {error}") from error
    required = [key for key, field in Settings.model_fields.items() if field.is_required()]
    if isinstance(given, dict) and (missing := [key for key in required if key not in given]):
        slip = get_close_matches(missing[0], [str(key) for key in given], n=1, cutoff=0.75)
        if slip and slip[0] not in Settings.model_fields:
            raise UsageError(f"params.yaml: {_unknown('key', slip[0], list(Settings.model_fields))}.")
    return _checked(Settings, given)


def _checked(section: type[Model], given: Any, *place: str) -> Model:
    try:
        return section.model_validate(given)
    except ValidationError as error:
        lines = []
        for problem in error.errors():
            where = ".".join(map(str, (*place, *problem["loc"])))
            message = problem["msg"].removeprefix("Value error, ")
            value = "" if isinstance(problem["input"], dict) else f" is {problem['input']!r}"
            lines.append(f"params.yaml: {where}{value}: {message}.")
        raise UsageError("\n".join(lines)) from None
