"""Tiny copies of the published archives, with their layouts and quirks, and made-up content."""

# ruff: noqa: E501

import io
import tarfile
import zipfile
import zlib

import numpy as np
import soundfile

SCENE = "0.10\t0.31\tcough\n0.42\t0.66\tkeys\n"
DESED_HEADER = "filename\tonset\toffset\tevent_label\n"


def content(name, text):
    """A file's bytes. Where there is no text, it is a second of noise, seeded by the name."""
    if text is not None:
        return text.encode()
    out = io.BytesIO()
    noise = np.random.default_rng(zlib.crc32(name.encode())).uniform(-0.1, 0.1, (8000, 2))
    soundfile.write(out, noise, 8000, format="WAV", subtype="PCM_24")
    return out.getvalue()


def pack(name, files):
    out = io.BytesIO()
    if name.endswith(".zip"):
        with zipfile.ZipFile(out, "w") as zipped:
            for path, text in files.items():
                zipped.writestr(path, content(path, text))
    else:
        with tarfile.open(fileobj=out, mode="w:gz") as tar:
            for path, text in files.items():
                member = tarfile.TarInfo(path)
                member.size = len(data := content(path, text))
                tar.addfile(member, io.BytesIO(data))
    return out.getvalue()


def _below(folder, files):
    return {f"{folder}/{name}": text for name, text in files.items()}


def _scenes(*stems):
    return {f"sound/{s}.wav": None for s in stems} | {f"annotation/{s}.txt": SCENE for s in stems}


def _tut(year, parts):
    stem = f"TUT-sound-events-{year}"
    return {
        f"{stem}-{part}.zip": _below(f"{stem}-{part.partition('.')[0]}", files)
        for part, files in parts.items()
    }


ARCHIVES = {
    "dcase2016-task2": {
        "dcase2016_task2_train_dev.zip": _below(
            "dcase2016_task2_train_dev",
            _below("dcase2016_task2_train", {"cough002.wav": None, "keysDrop031.wav": None})
            | {"dcase2016_task2_train/README.txt": "About."}
            | _below(
                "dcase2016_task2_dev",
                _scenes(
                    "dev_1_ebr_-6_nec_1_poly_0", "dev_1_ebr_6_nec_1_poly_0", "dev_1_ebr_0_nec_3_poly_1"
                ),
            ),
        ),
        "dcase2016_task2_test_public.zip": _below(
            "dcase2016_task2_test_public", _scenes("test_2_ebr_0_nec_1_poly_0")
        ),
    },
    "tut2016": _tut(
        2016,
        {
            "development.doc": {"README.md": "About."},
            "development.audio": {"audio/home/a900.wav": None, "audio/residential_area/b901.wav": None},
            "development.meta": {
                "meta/home/a900.ann": "0.104000\t0.870000\t(object) rustling\n0,250000\t0,913000\tdishes\n",
                "meta/residential_area/b901.ann": "0.1\t0.2\tbird singing\n",
                "evaluation_setup/home_fold1_train.txt": "audio/home/a999.wav\thome\t0\t1\tdishes\n",
                "evaluation_setup/home_fold2_test.txt": "audio/home/a900.wav\thome\n",
                "evaluation_setup/residential_area_fold4_test.txt": "audio/residential_area/b901.wav\r\n",
            },
            "evaluation.doc": {"README.md": "About."},
            "evaluation.audio": {"audio/home/a902.wav": None},
            "evaluation.meta": {"meta/home/a902.ann": "0,250000\t0,500000\twater tap running\r\n"},
        },
    ),
    "tut2017": _tut(
        2017,
        {
            "development.doc": {"README.md": "About."},
            "development.audio.1": {"audio/street/a900.wav": None},
            "development.audio.2": {"audio/street/b901.wav": None},
            "development.meta": {
                "meta/street/a900.ann": "audio/street/a900.wav\tstreet\t0.02\t0.4\tpeople walking\tmixture\ta900\r\n",
                "meta/street/b901.ann": "0.21\t0.75\tlarge vehicle\n",
                "non_verified/meta/street/a900.ann": "0.1\t0.9\tchildren\n",
                "evaluation_setup/street_fold1_test.txt": "audio/street/a900.wav\tstreet\n",
                "evaluation_setup/street_fold3_test.txt": "audio/street/b901.wav\tstreet\n",
            },
            "evaluation.doc": {"README.md": "About."},
            "evaluation.audio": {"audio/street/a902.wav": None},
            "evaluation.meta": {
                "meta/street/a902.ann": "0.5\t0.6\tcar\n",
                "evaluation_setup/street_test.txt": "audio/street/a902.wav\tstreet\n",
            },
        },
    ),
    "urban-sed": {
        "URBAN-SED_v2.0.0.tar.gz": {
            f"URBAN-SED_v2.0.0/{kind}/{split}/{hidden}soundscape_{split}_uniform0{suffix}": text
            for split in ("train", "validate", "test")
            for kind, hidden, suffix, text in (
                ("audio", "", ".wav", None),
                ("annotations", "", ".txt", "0.1\t0.5\tsiren\n0.3\t0.7\tsiren\n"),
                ("annotations", "._", ".txt", "\0"),
                ("annotations", "", ".jams", '{"annotations": []}'),
            )
        }
    },
    "desed": {
        "DESED_public_eval.tar.gz": {
            "dataset/audio/eval/public/-bcdefg_ijk_120_130.wav": None,
            "dataset/audio/eval/public/-bcdefg_ijk_130_140.wav": None,
            "dataset/metadata/eval/public.tsv": DESED_HEADER
            + "-bcdefg_ijk_120_130.wav\t0.25\t11.0\tDog\n-bcdefg_ijk_130_140.wav\t0\t0.5\tCat\n",
        }
    },
}  # fmt: skip
