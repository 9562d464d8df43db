package com.ex;

/**
 * Code whose inline ranges can be checked from outside. Each method under root stores a constant
 * that no other has. Under callers, viaLeft calls only left, and viaRight only right. After
 * "ready", each byte on stdin runs both for a fixed number of rounds, and then prints "worked".
 *
 * <p>java -Xbatch -XX:CompileCommand=dontinline,com.ex.Inlined::NAME com.ex.Inlined, with one such
 * flag each for root, callers, left and right. Tests know the numbers of these lines.
 */
public final class Inlined {
    private static int mark; // C2 gives a store its own position only between two branches.
    private static volatile long sink;

    static long root(long x) {
        if ((x & 256) != 0) mark = 0x1A1A1A1A;
        return mid(x) + other(x);
    }

    static long mid(long x) {
        if ((x & 512) != 0) mark = 0x2B2B2B2B;
        return leaf(x) + 1;
    }

    static long leaf(long x) {
        if ((x & 1024) != 0) mark = 0x3C3C3C3C;
        return x * 31;
    }

    static long other(long x) {
        if ((x & 2048) != 0) mark = 0x4D4D4D4D;
        if ((x & 64) != 0) mark = 0;
        return x;
    }

    static long callers(long x, int steps) {
        return viaRight(viaLeft(x, steps), steps);
    }

    static long viaLeft(long x, int steps) {
        return left(x, steps);
    }

    static long viaRight(long x, int steps) {
        return right(x, steps);
    }

    static long left(long x, int steps) {
        for (int i = 0; i < steps; i++) {
            x = x * 6364136223846793005L + (x >>> 29);
        }
        return x;
    }

    static long right(long x, int steps) {
        for (int i = 0; i < steps; i++) {
            x = x * 2862933555777941757L + (x >>> 31);
        }
        return x;
    }

    static void work(int rounds, int steps) {
        for (int i = 0; i < rounds; i++) {
            sink = callers(root(sink), steps);
        }
    }

    public static void main(String[] args) throws Exception {
        work(20_000, 50);
        System.out.println("ready");
        while (System.in.read() >= 0) {
            work(600_000, 50);
            System.out.println("worked");
        }
    }
}
