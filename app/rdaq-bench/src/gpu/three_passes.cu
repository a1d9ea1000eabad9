// The usual way to a spectrum on a GPU: these two kernels, with cuFFT between them. Both move 16
// bytes or more for each thread and access, so that the baseline is a fair one.

#define POINTS 4096

// Mirrors `Args` in three_passes.rs.
struct Args {
    const short4* samples;
    const float2* window;
    float4* rows;
    double* sums;
};

// Grid: (POINTS / 2 / 256, frames / 4). Each thread takes two points of four frames.
extern "C" __global__ void convert_and_window(const Args args) {
    const unsigned pair = blockIdx.x * blockDim.x + threadIdx.x;
    const float2 weight = args.window[pair];
    short4 codes[4];
#pragma unroll
    for (int k = 0; k < 4; k++) codes[k] = args.samples[(blockIdx.y * 4 + k) * (POINTS / 2) + pair];
#pragma unroll
    for (int k = 0; k < 4; k++) {
        const short4 c = codes[k];
        args.rows[(blockIdx.y * 4 + k) * (POINTS / 2) + pair] =
            make_float4(c.x * weight.x, c.y * weight.x, c.z * weight.y, c.w * weight.y);
    }
}

// Grid: (POINTS / 2 / 256, frames / 16). Each thread sums two bins of sixteen frames.
extern "C" __global__ void accumulate(const Args args) {
    const unsigned pair = blockIdx.x * blockDim.x + threadIdx.x;
    float2 sum = {0, 0};
#pragma unroll
    for (int k = 0; k < 16; k++) {
        const float4 bins = args.rows[(blockIdx.y * 16 + k) * (POINTS / 2) + pair];
        sum.x += bins.x * bins.x + bins.y * bins.y;
        sum.y += bins.z * bins.z + bins.w * bins.w;
    }
    atomicAdd(args.sums + 2 * pair, (double)sum.x);
    atomicAdd(args.sums + 2 * pair + 1, (double)sum.y);
}
