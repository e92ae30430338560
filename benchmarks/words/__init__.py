"""What a text side is worth: free descriptions, and swaps to words that are no label.

python -m benchmarks.words.descriptions COCO
python -m benchmarks.words.open_swaps COCO
python -m benchmarks.words.publisher COCO
"""
