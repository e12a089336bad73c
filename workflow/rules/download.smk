# Downloads into the cache that studies share.
