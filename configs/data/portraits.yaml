_target_: facepyramid.data.portrait_corpus.PortraitCorpus
cache: ~/.cache/facepyramid
