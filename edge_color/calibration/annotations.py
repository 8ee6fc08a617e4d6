"""Labels from the JSON that labelling tools export: LabelMe's and COCO's."""

import base64
import io
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw
from pydantic import BaseModel, Field, ValidationError

from edge_color.calibration.boxes import Box, object_in
from edge_color.calibration.labelled import IGNORED, LabelledPictures, check_names
from edge_color.channels import MAX_SIDE, Pixels
from edge_color.errors import InputError
from edge_color.palette import BACKGROUND
from edge_color.pictures import find_files, find_pictures, is_hidden, read_picture

MAX_JSON_BYTES = 256 << 20
LINE_WIDTH, POINT_RADIUS = 10, 5  # as LabelMe draws them when it makes masks
Place = Annotated[float, Field(ge=-MAX_SIDE, le=2 * MAX_SIDE)]
Points = list[tuple[Place, Place]]


class _Shape(BaseModel):
    label: str
    points: Annotated[Points, Field(min_length=1)]
    shape_type: str | None = None
    mask: str | None = None

    @property
    def box(self) -> Box | None:
        low, high = np.min(self.points, axis=0).round(), np.max(self.points, axis=0).round()
        box = Box(*map(int, (*low, *(high - low).clip(1))))
        return box if self.shape_type == "rectangle" else None

    def pixels(self, size: tuple[int, int]) -> Any:
        image = Image.new("1", size)
        draw, first = ImageDraw.Draw(image), self.points[0]
        if self.shape_type == "circle":
            draw.circle(first, float(np.hypot(*np.subtract(self.points[-1], first))), 1)
        elif self.shape_type in ("line", "linestrip"):
            draw.line(self.points, 1, LINE_WIDTH)
        elif self.mask:
            patch = Image.open(io.BytesIO(base64.b64decode(self.mask))).convert("L")
            image.paste(Image.fromarray(np.asarray(patch) > 0), (int(first[0]), int(first[1])))
        elif self.shape_type in ("point", "points"):
            for point in self.points:
                draw.circle(point, POINT_RADIUS, 1)
        else:
            draw.polygon([*self.points, first], 1, 1)
        return np.asarray(image)


class _LabelMe(BaseModel):
    shapes: list[_Shape]
    imagePath: str = ""
    imageWidth: int | None = None
    imageHeight: int | None = None


class _RunLengths(BaseModel):
    counts: list[int] | str

    def decoded(self) -> list[int]:
        """In text, a count is five bits a character. From the fourth on, it is a difference."""
        if isinstance(self.counts, list):
            return self.counts
        counts: list[int] = []
        value = shift = 0
        for code in (ord(character) - 48 for character in self.counts):
            value, shift = value | (code & 31) << shift, shift + 5
            if not code & 32:
                value -= (code >> 4 & 1) << shift
                counts.append(value + (counts[-2] if len(counts) > 2 else 0))
                value = shift = 0
        return counts


class _CocoObject(BaseModel):
    image_id: int | str
    category_id: int | str
    segmentation: list[list[Place]] | _RunLengths | None = None
    bbox: tuple[Place, Place, Place, Place] | tuple[()] = ()

    @property
    def box(self) -> Box | None:
        if self.segmentation or not self.bbox:
            return None
        left, top, width, height = map(round, self.bbox)
        return Box(left, top, max(width, 1), max(height, 1))

    def pixels(self, size: tuple[int, int]) -> Any:
        if isinstance(self.segmentation, _RunLengths):
            counts = self.segmentation.decoded()
            if sum(counts) != size[0] * size[1]:
                raise ValueError("its run lengths do not add up to the picture's size")
            return np.repeat(np.arange(len(counts)) % 2 == 1, counts).reshape(size).T
        image = Image.new("1", size)
        for outline in self.segmentation or ():
            ImageDraw.Draw(image).polygon([*outline, *outline[:2]], 1)
        return np.asarray(image)


class _CocoImage(BaseModel):
    id: int | str
    file_name: str
    width: int | None = None
    height: int | None = None


class _CocoCategory(BaseModel):
    id: int | str
    name: str


class _Coco(BaseModel):
    images: list[_CocoImage]
    annotations: list[_CocoObject]
    categories: list[_CocoCategory]


class _Annotated(NamedTuple):
    picture: Path
    size: tuple[int | None, int | None]
    shapes: list[tuple[str, _Shape | _CocoObject]]


def annotation_files(masks: Path) -> list[Path]:
    """The file itself, or the files of a folder that are LabelMe's or COCO's."""
    if not masks.is_dir():
        return [masks] if masks.suffix.lower() == ".json" else []
    found = (p for p in find_files(masks) if p.suffix.lower() == ".json")
    visible = (p for p in found if not is_hidden(p.relative_to(masks)))
    return [p for p in visible if any(key in _text(p) for key in ('"shapes"', '"annotations"'))]


def _text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_JSON_BYTES:
            raise InputError(
                f"{path} is over the {MAX_JSON_BYTES >> 20} MiB limit; export fewer pictures."
            )
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8.") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def _read(path: Path, stems: Container[str]) -> Iterator[tuple[str, Any, Any]]:
    """Each picture's name as the file gives it, its size, and its named shapes."""
    text = _text(path)
    try:
        file = (_LabelMe if '"shapes"' in text else _Coco).model_validate_json(text)
    except ValidationError as error:
        fault = error.errors()[0]
        place = "".join(f"at {part}: " for part in fault["loc"][:1])
        raise InputError(
            f"{path} is not LabelMe's or COCO's JSON ({place}{fault['msg']}); export it again."
        ) from error
    if isinstance(file, _LabelMe):
        shapes = [(shape.label.strip(), shape) for shape in file.shapes]
        # Pictures are often renamed together with their files, which leaves imagePath stale.
        name = path.as_posix() if path.stem.lower() in stems else file.imagePath
        yield name, (file.imageWidth, file.imageHeight), shapes
        return
    names, objects = {each.id: each.name.strip() for each in file.categories}, defaultdict(list)
    for each in file.annotations:
        if each.category_id not in names:
            raise InputError(f"{path} lists no category {each.category_id}; export it again.")
        objects[each.image_id].append((names[each.category_id], each))
    for image in file.images:
        yield image.file_name, (image.width, image.height), objects[image.id]


def _match(images: Path, files: Sequence[Path]) -> list[_Annotated]:
    """By name, and by as much of the folders' names as it takes. Others are passed over."""
    by_stem, found = defaultdict(list), []
    for picture in find_pictures(images):
        by_stem[picture.stem.lower()].append(picture)
    for text, size, shapes in (entry for path in files for entry in _read(path, by_stem)):
        named = PureWindowsPath(text)  # which takes either kind of slash
        candidates = by_stem.get(named.stem.lower(), [])
        if len(candidates) > 1:
            candidates = [each for each in candidates if each.parent.name == named.parent.name]
            if len(candidates) != 1:
                raise InputError(f"Several pictures in {images} could be {text}; rename them.")
        found += [_Annotated(picture, size, shapes) for picture in candidates]
    if not found:
        raise InputError(f"{images} holds none of the pictures that {files[0]} labels.")
    return found


def _labelled(each: _Annotated, names: Sequence[str]) -> tuple[Pixels, Any]:
    picture = read_picture(each.picture)
    size = picture.shape[1], picture.shape[0]
    if None not in each.size and each.size != size:
        raise InputError(
            f"{each.picture} is {size[0]}x{size[1]} but was labelled at "
            f"{each.size[0]}x{each.size[1]}; use the pictures that were labelled."
        )
    labels = np.zeros(picture.shape[:2], np.uint8)
    for name, shape in each.shapes:
        label = names.index(name) + 1 if name in names else IGNORED * (_word(name) == "ignore")
        if (box := shape.box) is None:
            try:
                labels[shape.pixels(size)] = label
            except (ValueError, TypeError, OSError) as error:
                raise InputError(f"A shape on {each.picture} is damaged: {error}.") from error
        elif label:
            labels[box.window()][labels[box.window()] == 0] = IGNORED
            labels[object_in(picture, box)] = label
    return picture, labels


def _word(name: str) -> str:
    return name.strip("_").lower()


def from_annotations(images: Path, files: Sequence[Path], names: Sequence[str]) -> LabelledPictures:
    """With `names`, the other classes are background."""
    found = _match(images, files)
    present = sorted({name for each in found for name, _ in each.shapes})
    present = [name for name in present if _word(name) not in (BACKGROUND, "ignore")]
    if not present:
        raise InputError(f"{files[0]} marks nothing in the pictures of {images}.")
    if absent := [name for name in names if name not in present]:
        raise InputError(f"Nothing is labelled {absent[0]!r}; choose from {', '.join(present)}.")
    check_names(names := names or present)
    pictures = (_labelled(each, names) for each in found)
    return LabelledPictures(names, pictures, [each.picture for each in found])
