MODULE_big = heapscan_bench
SOURCES = race.c bitmap.c chain.c changed.c collect.c deform.c
PG_CPPFLAGS += -I$(PROJECT)/ffi/testing
include $(PROJECT)/ffi/postgres/module.mk
$(OBJS): $(PROJECT)/ffi/testing/tbm_pages.h
