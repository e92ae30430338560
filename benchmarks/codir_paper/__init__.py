"""The CoDiR paper's experiments, at a size that two cores can run.

python -m benchmarks.codir_paper.frozen COCO
python -m benchmarks.codir_paper.losses COCO
python -m benchmarks.codir_paper.end_to_end COCO codir
python -m benchmarks.codir_paper.end_to_end COCO bxent
"""
