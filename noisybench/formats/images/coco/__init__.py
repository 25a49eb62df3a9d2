"""COCO's JSON files of instances, read as masks of classes."""
