"""Writes tubs as Donkey Car does. A record's image is as bright as ten times its index."""

import json

import numpy as np

from lane_core.images import compress

START_MS = 1_652_239_266_000


def picture(index):
    return compress(np.full((120, 160, 3), 10 * index, np.uint8))


def catalogue_line(index, changes=None):
    record = {
        "_index": index,
        "_session_id": "22-05-11_0",
        "_timestamp_ms": START_MS + 50 * index,
        "cam/image_array": f"{index}_cam_image_array_.jpg",
        "user/angle": index / 20,
        "user/mode": "user",
        "user/throttle": 0.4,
    }
    return json.dumps(record | (changes or {}), sort_keys=True) + "\n"


def write_tub(folder, count=12, per_catalogue=5, deleted=(), changes=None):
    """`changes` has other values for the records of some indexes."""
    (folder / "images").mkdir(parents=True)
    names = {}
    for index in range(count):
        name = names[index // per_catalogue] = f"catalog_{index // per_catalogue}.catalog"
        with (folder / name).open("a") as catalogue:
            catalogue.write(catalogue_line(index, (changes or {}).get(index)))
        (folder / "images" / f"{index}_cam_image_array_.jpg").write_bytes(picture(index))
    lines = [
        ["cam/image_array", "user/angle", "user/throttle", "user/mode"],
        ["image_array", "float", "float", "str"],
        {},
        {"created_at": START_MS / 1000},
        {"paths": list(names.values()), "current_index": count, "deleted_indexes": list(deleted)},
    ]
    (folder / "manifest.json").write_text("".join(json.dumps(line) + "\n" for line in lines))
    return folder


def write_older_tub(folder, timed):
    folder.mkdir()
    (folder / "meta.json").write_text(json.dumps({"inputs": ["cam/image_array", "user/angle"]}))
    for index in range(12):
        name = f"{index}_cam-image_array_.jpg"
        (folder / name).write_bytes(picture(index))
        record = {"cam/image_array": f"/home/pi/mycar/tub/{name}", "user/angle": index / 20}
        time = {"milliseconds": 100 * index} if timed else {}
        (folder / f"record_{index}.json").write_text(json.dumps(record | time))
    return folder
