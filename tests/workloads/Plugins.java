/**
 * Loads, runs and unloads two libraries in turn, which get the same address.
 *
 * <p>java Plugins HOST_LIBRARY FIRST_PLUGIN SECOND_PLUGIN
 */
public final class Plugins {
    static native void use(String path, String function);

    static void useLarge(String path) {
        use(path, "large_plugin");
    }

    static void useSmall(String path) {
        use(path, "small_plugin");
    }

    public static void main(String[] args) {
        System.load(args[0]);
        System.out.println("ready");
        while (true) {
            useLarge(args[1]);
            useSmall(args[2]);
        }
    }
}
