_target_: facepyramid.data.synthetic.portrait_corpus.PortraitCorpus
cache: ~/.cache/facepyramid
