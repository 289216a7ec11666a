/* Firmware for the LiteX example. For each sample, the LEDs show 0x80 and then the class, once irq has reached the CPU.
 * The test defines SAMPLES, and the addresses from LiteX's headers. */

#include "gibbs_core.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))

static const int32_t samples[][GIBBS_CORE_MODEL_READINGS] = SAMPLES;

__asm__(".section .start, \"ax\"\n.globl _start\n_start: li sp, 0x10002000\nj main\n.text");

static uint32_t pending_interrupts(void)
{
    uint32_t pending;
    __asm__ volatile("csrr %0, 0xFC0" : "=r"(pending));
    return pending;
}

int main(void)
{
    gibbs_core_device_t core;
    uint32_t failed = gibbs_core_open_at(&core, GIBBS_CORE_BASE);
    REGISTER(CSR_GIBBS_EV_ENABLE_ADDR) = 1;
    __asm__ volatile("csrw 0xBC0, %0" : : "r"(1u << GIBBS_INTERRUPT));
    for (uint32_t sample = 0; sample < sizeof samples / sizeof *samples; sample++) {
        uint8_t codes[GIBBS_CORE_MODEL_FEATURES];
        uint32_t label = 0;
        REGISTER(CSR_LEDS_OUT_ADDR) = 0x80;
        gibbs_core_encode(samples[sample], codes);
        failed |= pending_interrupts();
        failed |= gibbs_core_start_prediction(&core, codes);
        while (!failed && !pending_interrupts())
            continue;
        failed |= gibbs_core_finish_prediction(&core, &label, NULL);
        REGISTER(CSR_LEDS_OUT_ADDR) = failed ? 0x40 : label;
    }
    for (;;)
        REGISTER(CSR_LEDS_OUT_ADDR) = 0xFF;
}
