"""What `accurate`'s vocabulary names, and what it costs.

python -m benchmarks.vocabulary.naming COCO KINDS --data-dir FOLDER [--sheets FOLDER]
python -m benchmarks.vocabulary.costs PHOTOS
"""
