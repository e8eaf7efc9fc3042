"""Events and backgrounds cut out of annotated recordings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from sedboard import Audio, AudioFile, Clip, Events, InputError, Recording, Samples
from sedboard_datasets.mixing.scene import spliced
from sedboard_datasets.mixing.sources import Source, fingerprint

SHORTEST_EVENT_S = 0.02
SHORTEST_GAP_S = 0.5
GUARD_S = 0.1
_BACKGROUND_S = 30

Span = tuple[float, float]


@dataclass(frozen=True)
class Excerpt(Recording):
    """Spans of a recording, in seconds, spliced together."""

    sound: Recording
    spans: tuple[Span, ...]

    def __str__(self) -> str:
        return f"{self.sound} from {self.spans[0][0]:.2f} s"

    @property
    def duration(self) -> float:
        return sum(end - start for start, end in self.spans)

    @property
    def digest(self) -> str:
        return fingerprint(self.sound.digest, self.spans)

    def open(self) -> Audio:
        if isinstance(self.sound, AudioFile):
            pieces, rate = self._sought(self.sound)
        else:
            whole = self.sound.open()
            rate = whole.sample_rate
            pieces = [whole.samples[round(a * rate) : round(b * rate)] for a, b in self.spans]
        return Audio(spliced(pieces), rate)

    def _sought(self, file: AudioFile) -> tuple[list[Samples], int]:
        """Read only the spans, so that the cost does not grow with the recording."""
        import soundfile

        pieces = []
        try:
            with soundfile.SoundFile(file.path) as sound:
                rate = sound.samplerate
                for start, end in self.spans:
                    sound.seek(round(start * rate))
                    frames = sound.read(round((end - start) * rate), "float32", always_2d=True)
                    pieces.append(frames[:, file.channel - 1] if file.channel else frames.mean(1))
        except soundfile.LibsndfileError as error:
            raise InputError(f"truncated or damaged ({error.error_string})", file.path) from None
        if not all(np.isfinite(piece).all() for piece in pieces):
            raise InputError("the audio holds NaN or infinite samples", file.path)
        return pieces, rate


def origin(clip: Clip) -> str:
    """The id of all that is cut from a clip."""
    return f"file/{clip.audio.digest[:16]}"


def cut_events(clips: Sequence[Clip], longest_s: float) -> list[Source]:
    """Each annotated event as it was recorded, with whatever else was sounding."""
    found = []
    for clip in clips:
        labels = clip.events.labels or ["event"] * len(clip.events)
        times = clip.events.onsets.tolist(), clip.events.offsets.tolist()
        for onset, offset, label in sorted(zip(*times, labels, strict=True)):
            end = min(offset, onset + longest_s, clip.audio.duration)
            if end - onset >= SHORTEST_EVENT_S:
                sound = Excerpt(clip.audio, ((onset, end),))
                found.append(Source(sound, origin(clip), label, trim=False))
    return found


def _gaps(clip: Clip) -> Iterator[Span]:
    """The stretches that no annotation comes near, in pieces of bounded length."""
    duration = clip.audio.duration
    taken = [
        (onset - GUARD_S, offset + GUARD_S)
        for events in (clip.events, clip.ignored or Events())
        for onset, offset in zip(events.onsets.tolist(), events.offsets.tolist(), strict=True)
    ]
    free = 0.0
    for start, end in [*sorted(taken), (duration, duration)]:
        while (stop := min(start, duration, free + _BACKGROUND_S)) - free >= SHORTEST_GAP_S:
            yield free, stop
            free = stop
        free = max(free, end)


def cut_backgrounds(clips: Sequence[Clip]) -> list[Source]:
    """Each clip's event-free parts, joined into backgrounds of about 30 s."""
    found = []
    for clip in clips:
        bundles: list[list[Span]] = []
        for gap in _gaps(clip):
            if not bundles or sum(end - start for start, end in bundles[-1]) >= _BACKGROUND_S:
                bundles.append([])
            bundles[-1].append(gap)
        found += [Source(Excerpt(clip.audio, tuple(spans)), origin(clip)) for spans in bundles]
    return found
