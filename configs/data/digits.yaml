_target_: facepyramid.data.synthetic.digits.Digits
size: 20
count: 10000  # in each split
