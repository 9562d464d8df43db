/**
 * Runs the native code of tests/end_to_end/record/jni/signals.cpp. Each byte on stdin is answered with its counts.
 *
 * <ul>
 *   <li>h: first installs a handler for SIGURG, and one with a timer for SIGPROF.
 *   <li>u: first raises SIGURG.
 * </ul>
 *
 * <p>java Signals LIBRARY
 */
public final class Signals {
    static native void blockBriefly();

    static native void installHandlers();

    static native void raiseUrgent();

    static native void printCounts();

    public static void main(String[] args) throws Exception {
        System.load(args[0]);
        new Thread(Signals::blockBriefly, "caller").start();
        System.out.println("ready");
        for (int job; (job = System.in.read()) >= 0; printCounts()) {
            if (job == 'h') {
                installHandlers();
            } else if (job == 'u') {
                raiseUrgent();
            }
        }
    }
}
