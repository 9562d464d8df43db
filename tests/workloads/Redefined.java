import java.lang.instrument.Instrumentation;

/**
 * As a -javaagent, retransforms a class again and again while the thread "worker" runs it. Its methods have the same
 * sizes, so each new version gets the memory of another's old one.
 *
 * <p>java -javaagent:redefined.jar Redefined MILLISECONDS [gc]
 */
public final class Redefined {
    static Instrumentation instrumentation;

    static final class Work {
        private static volatile long sink;

        static void forever() {
            while (true) {
                add();
                subtract();
            }
        }

        static void add() {
            addMany();
        }

        static void subtract() {
            subtractMany();
        }

        static void addMany() {
            for (int i = 0; i < 100_000; i++) {
                sink += i;
            }
        }

        static void subtractMany() {
            for (int i = 0; i < 100_000; i++) {
                sink -= i;
            }
        }
    }

    /** With a prefix as its option, it keeps retransforming every class whose name begins so. */
    public static void premain(String prefix, Instrumentation given) {
        instrumentation = given;
        if (prefix != null) {
            Thread thread = new Thread(() -> retransformInTurn(prefix), "retransformer");
            thread.setDaemon(true);
            thread.start();
        }
    }

    private static void retransformInTurn(String prefix) {
        try {
            while (true) {
                Thread.sleep(100);
                for (Class<?> type : instrumentation.getAllLoadedClasses()) {
                    // JDK 8 would let a lambda's class be retransformed, and then fail to find it.
                    if (type.getName().startsWith(prefix) && !type.getName().contains("$$Lambda")
                            && instrumentation.isModifiableClass(type)) {
                        try {
                            instrumentation.retransformClasses(type);
                        } catch (LinkageError | InternalError lacksAnOptionalLibrary) {
                            continue;
                        }
                        Thread.sleep(30);
                    }
                }
            }
        } catch (Exception failure) {
            throw new IllegalStateException(failure);
        }
    }

    public static void main(String[] args) throws Exception {
        new Thread(Work::forever, "worker").start();
        System.out.println("ready");
        while (true) {
            Thread.sleep(Long.parseLong(args[0]));
            instrumentation.retransformClasses(Work.class);
            if (args.length > 1) {
                System.gc();
            }
        }
    }
}
