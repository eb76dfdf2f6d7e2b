"""Reading commits, trees and logs, and what the committed facts were at each."""
