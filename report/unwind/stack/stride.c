#include "report/unwind/stack/stride.h"

#include "report/unwind/process/bytes.h"
#include "report/unwind/process/core.h"
#include "report/unwind/stack/recursion.h"

#define SAMPLE_FRAMES 512
#define CHUNK_BYTES 32768

/* Walking these restores the registers that each round saves. */
#define ROUNDS_LEFT 2

typedef struct {
    size_t cycle;
    uint64_t start, stride;
    uint64_t pcs[LONGEST_CYCLE];
    uint64_t slots[LONGEST_CYCLE]; /* where each is kept, from the start of its round */
} Round;

static size_t final_cycle(const GArray *frames)
{
    const Frame *sample = &g_array_index(frames, Frame, frames->len - SAMPLE_FRAMES);
    for (size_t cycle = 1; cycle <= LONGEST_CYCLE; cycle++) {
        size_t end = cycle;
        while (end < SAMPLE_FRAMES && sample[end].pc == sample[end - cycle].pc)
            end++;
        if (end == SAMPLE_FRAMES)
            return cycle;
    }
    return 0;
}

/* Walks @registers through one round, and notes where its return addresses are. */
static bool measure(Process *process, Stepper *stepper, Registers *registers, Round *round)
{
    const Arch *arch = process->arch;
    uint64_t first_pc = registers->pc;
    round->start = registers->values[arch->sp];
    for (size_t i = 0; i < round->cycle; i++) {
        uint64_t bottom = registers->values[arch->sp];
        if (stepper_step(stepper, registers, false) != STEP_CALLER)
            return false;
        uint64_t slot = registers->values[arch->sp];
        round->stride = slot - round->start;
        if (slot <= bottom || round->stride > CHUNK_BYTES)
            return false;
        for (uint64_t word = 0; arch_code_address(arch, word) != registers->pc;) {
            slot -= 8;
            if (slot < bottom || !process_read_word(process, slot, &word))
                return false;
        }
        round->pcs[i] = registers->pc;
        round->slots[i] = slot - round->start;
    }
    return registers->pc == first_pc;
}

/* How many of the @most rounds at @chunk have their return addresses in place. */
static size_t count_in_chunk(const Arch *arch, const Round *round, const uint8_t *chunk,
                             size_t most)
{
    for (size_t i = 0; i < round->cycle; i++) {
        const uint64_t pc = round->pcs[i];
        const uint8_t *slot = chunk + round->slots[i];
        size_t count = 0;
        for (uint64_t stride = round->stride; count < most; count++, slot += stride)
            if (load64(slot) != pc && arch_code_address(arch, load64(slot)) != pc)
                break;
        most = count;
    }
    return most;
}

static size_t count_rounds(Process *process, const Round *round)
{
    uint8_t chunk[CHUNK_BYTES];
    size_t most = CHUNK_BYTES / round->stride;
    size_t size = most * round->stride;
    size_t rounds = 0;
    for (size_t found = most; found == most;) {
        if (!process_read(process, round->start + rounds * round->stride, chunk, size))
            break;
        found = count_in_chunk(process->arch, round, chunk, most);
        rounds += found;
        /* The walk resumes in the last chunks, so only those before are done with. */
        uint64_t counted = rounds * round->stride;
        uint64_t margin = (ROUNDS_LEFT + 2) * size;
        if (process->core && counted >= margin)
            core_done_with(process->core, round->start + counted - margin, size);
    }
    return rounds;
}

size_t stride_skip(Process *process, Stepper *stepper, const GArray *frames, Registers *registers)
{
    Round round = {.cycle = frames->len < SAMPLE_FRAMES ? 0 : final_cycle(frames)};
    Registers next = *registers;
    if (!round.cycle || !measure(process, stepper, &next, &round))
        return 0;
    size_t rounds = count_rounds(process, &round);
    if (rounds <= ROUNDS_LEFT)
        return 0;

    /* The stack and frame pointers move with the rounds. */
    rounds -= ROUNDS_LEFT;
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        if (next.values[i] - registers->values[i] == round.stride)
            registers->values[i] += rounds * round.stride;
    return rounds * round.cycle;
}
