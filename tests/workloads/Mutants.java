import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/**
 * Changes a few bytes of a class's methods, in seeded ways, and has the JVM verify each result. Prints a 1 for
 * each that passes and a 0 for each that does not. None of them runs.
 *
 * <p>java Mutants COUNT
 */
public final class Mutants {
    /** It has each shape of code that a rewriter must take care of, and needs no other class of ours. */
    static final class Subject extends ArrayList<Object> {
        Subject(int size, long wide) {
            super(size > 0 ? new StringBuilder(size > wide ? "a" : "b").length() : (int) wide);
            for (int i = 0; i < size; i++) {
                add(i);
            }
        }

        Subject(double wide) {
            this(wide > 1 ? 1 : 2, (long) wide);
        }

        Subject(Object[] items) {
            super(java.util.Arrays.asList(items[0] = items[1], new int[1][2]));
        }

        static double choose(int key, List<String> names, long[] longs) {
            switch (key) {
                case 1:
                    return longs[0]++;
                case 2:
                case 3:
                    break;
                default:
                    switch (key * 100) {
                        case 7:
                            return 1;
                        case 70_000:
                            throw new IllegalStateException(names.isEmpty() ? "a" : "b");
                        default:
                    }
            }
            try {
                synchronized (names) {
                    return names.size();
                }
            } catch (RuntimeException failure) {
                return -1;
            } finally {
                longs[1] = key;
            }
        }
    }

    static final class Loader extends ClassLoader {
        boolean verifies(byte[] bytes) {
            try {
                return defineClass(null, bytes, 0, bytes.length).getDeclaredConstructors() != null;
            } catch (LinkageError refused) {
                return false;
            }
        }
    }

    static int endOfConstants(ByteBuffer file) {
        int at = 10;
        for (int left = file.getShort(8) - 1; left > 0; left--) {
            int tag = file.get(at);
            boolean isWide = tag == 5 || tag == 6;
            at += tag == 1 ? 3 + file.getShort(at + 1) : isWide ? 9 : tag == 7 || tag == 8 ? 3 : 5;
            left -= isWide ? 1 : 0;
        }
        return at;
    }

    public static void main(String[] args) throws Exception {
        byte[] original = Files.readAllBytes(Paths.get(Mutants.class.getResource("Mutants$Subject.class").toURI()));
        // Loads, stores, the copies on the stack, jumps, returns and a throw.
        int[] opcodes = {0, 1, 3, 9, 26, 27, 42, 42, 43, 59, 75, 76, 87, 88, 89, 90, 91, 92, 93, 94, 95, 153, 167, 168, 177, 191};
        int methods = endOfConstants(ByteBuffer.wrap(original)) + 12;
        Random random = new Random(1);
        StringBuilder results = new StringBuilder();
        for (int i = Integer.parseInt(args[0]); i > 0; i--) {
            byte[] bytes = original.clone();
            // With no stack map to agree with, far more of them pass.
            bytes[7] = (byte) (i % 2 == 0 ? 52 : 49);
            for (int changes = 1 + random.nextInt(2); changes > 0; changes--) {
                int at = methods + random.nextInt(bytes.length - methods);
                bytes[at] = (byte) (random.nextBoolean() ? opcodes[random.nextInt(opcodes.length)] : bytes[at] + random.nextInt(5) - 2);
            }
            results.append(new Loader().verifies(bytes) ? 1 : 0);
        }
        System.out.println(results);
    }
}
