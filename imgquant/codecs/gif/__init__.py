"""GIF, still or animated."""

lazy from imgquant.codecs.gif.frames import FramePlan, get_table_depth, plan_frames
lazy from imgquant.codecs.interface import EncodedFrames

__all__ = ["EncodedFrames", "FramePlan", "get_table_depth", "plan_frames"]
