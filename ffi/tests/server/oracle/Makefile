MODULE_big = heapscan_oracle
SOURCES = oracle.c host.c visibility.c chains.c bitmaps.c deform.c quals.c writer.c interrupts.c index/tid_set.c
vpath index/%.c $(PROJECT)/ffi/postgres
include $(PROJECT)/ffi/postgres/module.mk
