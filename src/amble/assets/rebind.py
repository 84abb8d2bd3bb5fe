"""Moving a clip to another skeleton that has the same joint names."""

from amble.assets.clip import Clip
from amble.assets.skeleton import Skeleton
from amble.errors import InvalidValueError, warn


def rebind(clip: Clip, skeleton: Skeleton) -> Clip:
    """`clip` with each track on the joint of `skeleton` that has the same name."""
    source = clip.skeleton
    if source is skeleton:
        return clip
    if source.same_rig(skeleton):
        return Clip._from_keys(
            skeleton, clip._keys, clip.curves, clip.name, clip.events, clip.markers
        )
    tracks, found, missing = {}, set(), {}
    for track in clip.tracks:
        name = None if track.joint is None else source.names[track.joint]
        joint = skeleton.index(name) if name is not None and name in skeleton else None
        if track.channel not in ("morph", "float"):
            if joint is None:
                missing[name] = None
                continue
            found.add(name)
        tracks[track.channel, joint, track.name] = track._replace(joint=joint)
    if missing:
        names = ", ".join(map(repr, list(missing)[:4])) + (", ..." if len(missing) > 4 else "")
        fault = f"clip {clip.name!r} animates {len(missing)} joints that the model lacks ({names})"
        if len(missing) > len(found):
            raise InvalidValueError(f"{fault}; use amble.retarget for a different rig")
        warn(f"{fault}; their tracks are left out")
    return Clip(
        skeleton,
        tracks.values(),
        name=clip.name,
        duration=clip.duration,
        events=clip.events,
        markers=clip.markers,
    )
