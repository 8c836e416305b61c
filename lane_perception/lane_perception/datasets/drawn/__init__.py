"""Lanes drawn as polylines in a labelling tool, CVAT or LabelMe: drafts that go out, and what comes back."""
