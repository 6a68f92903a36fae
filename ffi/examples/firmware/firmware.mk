# The example firmware, for a Cortex-M4F. docs/embedded.md says what it needs.

FIRMWARE := $(TARGET)/firmware
FIRMWARE_CFLAGS = -std=c11 -Os -mcpu=cortex-m4 -mthumb -mfloat-abi=hard -ffreestanding -ffunction-sections

.PHONY: firmware test-firmware

firmware: ## Build the example firmware as target/firmware/firmware.elf, and print its size
	@$(MAKE) --no-print-directory library BUILD=$(FIRMWARE) \
		RUST_TARGET=thumbv7em-none-eabihf CROSS_COMPILE=arm-none-eabi- AR=arm-none-eabi-ar PROFILE=small FEATURES=
	@arm-none-eabi-gcc $(FIRMWARE_CFLAGS) $(WARNINGS) -Iinclude ffi/examples/firmware/*.c $(FIRMWARE)/libheapscan.a \
		-nostdlib -lgcc -T ffi/examples/firmware/board.ld -Wl,--gc-sections,-z,noexecstack -o $(FIRMWARE)/firmware.elf
	@arm-none-eabi-size -A $(FIRMWARE)/firmware.elf | grep -E '^\.(text|rodata|data|bss) '

test-firmware: firmware ## Run the firmware under QEMU, and compare its answers with a server's
	HEAPSCAN_FIRMWARE=$(FIRMWARE)/firmware.elf $(RUN_PYTHON) -m unittest discover -v -s ffi/examples/firmware
